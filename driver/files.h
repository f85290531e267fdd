// Reads inputs, and writes outputs so that a reader never sees half of one.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/MemoryBuffer.h>

#include <string>
#include <vector>

namespace kiln::driver {

/// A private copy, mapped if the file is large. Writing to it leaves the file as it was.
std::unique_ptr<llvm::WritableMemoryBuffer> read_file(const std::string& path);

void print(llvm::StringRef text);
void print_error(llvm::StringRef text);

/// Whether the path names something to write into, such as a device or a pipe, and not to replace.
bool is_stream(llvm::StringRef path);

/// Refuses outputs that would replace an input or each other.
void check_outputs(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs);

/// Files that appear together on commit(), or not at all. "-" is standard output.
class Outputs {
public:
    Outputs() = default;
    Outputs(const Outputs&) = delete;
    Outputs& operator=(const Outputs&) = delete;
    ~Outputs();

    void add(const std::string& path, llvm::ArrayRef<llvm::StringRef> pieces,
             bool executable = false);
    /// For a file that exists, and keeps its permissions.
    void replace(const std::string& path, llvm::StringRef text);
    void commit();

private:
    struct Staged {
        std::string path;
        std::string temporary;
    };
    struct Streamed {
        std::string path;
        std::string content;
    };
    std::vector<Staged> staged_;
    std::vector<Streamed> streamed_;
};

} // namespace kiln::driver
