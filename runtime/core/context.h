// What the services of the runtime know about the call that they work for.
#pragma once

#include "kiln/abi/tables.h"
#include "kiln/core/message.h"

#include <atomic>

namespace kiln::rt {

struct Call;
class DeviceMemory;
class Ranks;

struct Context {
    Context(const Kernel& called, kiln_call& record)
        : kernel(called), options(record.options), message(record.message) {}

    const Kernel& kernel;
    kiln_options options;
    Message message;
    std::atomic_flag message_lock; // workers may report at the same time
    const Call* call_with_pitches = nullptr;
    DeviceMemory* device = nullptr;
    Ranks* ranks = nullptr;
    bool in_parallel = false;
    int output_error = 0; // the errno of the first failed write to standard output

    /// The message, begun with the kernel's name if it was empty.
    Message& error() {
        if (message.empty() && !kernel.is_program)
            message << kernel.name << ": ";
        return message;
    }

    template <class... Parts>
    [[gnu::cold, gnu::noinline]] kiln_status fail(kiln_status status, Parts... parts) {
        (error() << ... << parts);
        return status;
    }
};

} // namespace kiln::rt
