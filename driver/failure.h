// How a command ends early. Any other exception that reaches the top is a bug in Kiln.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace kiln::driver {

enum class ExitStatus : std::uint8_t {
    Success = 0,
    SourceError = 1, // or a failed test
    Usage = 2,       // or a file that cannot be read or written
    KernelFailed = 3,
    Bug = 70,
};

class Failure : public std::runtime_error {
public:
    Failure(ExitStatus status, const std::string& message)
        : std::runtime_error(message), status_(status) {}

    ExitStatus status() const { return status_; }

private:
    ExitStatus status_;
};

[[noreturn]] inline void usage_error(const std::string& message) {
    throw Failure(ExitStatus::Usage, message);
}

/// For an argument that no call could accept, found before the guards see it.
[[noreturn]] inline void argument_error(const std::string& message) {
    throw Failure(ExitStatus::KernelFailed, message);
}

} // namespace kiln::driver
