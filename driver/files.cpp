#include "driver/files.h"

#include "driver/failure.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdio>
#include <filesystem>

namespace kiln::driver {
namespace {

namespace fs = llvm::sys::fs;

void check_written(const std::string& path, std::error_code error) {
    if (error)
        usage_error("cannot write " + path + ": " + error.message());
}

/// With links followed, so that a link to an output stays a link, even before that exists.
std::string resolved(const std::string& path, int links_left = 40) {
    std::error_code error;
    const auto absolute = std::filesystem::absolute(path, error);
    const auto real = std::filesystem::weakly_canonical(absolute, error);
    if (error)
        return path;
    const auto target = std::filesystem::read_symlink(real, error);
    return error || links_left == 0 ? real.string()
                                    : resolved(real.parent_path() / target, links_left - 1);
}

void write(llvm::raw_fd_ostream& stream, llvm::ArrayRef<llvm::StringRef> pieces,
           const std::string& path) {
    for (const llvm::StringRef piece : pieces)
        stream << piece;
    // A file system on a network may find that it is full only when the file is closed.
    if (path == "-")
        stream.flush();
    else
        stream.close();
    const std::error_code error = stream.error();
    stream.clear_error();
    check_written(path, error);
}

} // namespace

std::unique_ptr<llvm::WritableMemoryBuffer> read_file(const std::string& path) {
    auto buffer = llvm::WritableMemoryBuffer::getFile(path, false, llvm::Align(64));
    if (!buffer)
        usage_error("cannot read " + path + ": " + buffer.getError().message());
    return std::move(*buffer);
}

void print(llvm::StringRef text) {
    std::fwrite(text.begin(), 1, text.size(), stdout);
}

void print_error(llvm::StringRef text) {
    std::fflush(stdout); // keeps the order where both go to one place
    llvm::errs() << text;
}

bool is_stream(llvm::StringRef path) {
    // These are links to whatever a descriptor has open, which may well be a regular file.
    if (path == "-" || path.starts_with("/dev/std") || path.starts_with("/dev/fd/"))
        return true;
    return fs::exists(path) && !fs::is_regular_file(path) && !fs::is_directory(path);
}

void check_outputs(const std::vector<std::string>& outputs,
                   const std::vector<std::string>& inputs) {
    std::vector<std::string> seen;
    for (const std::string& output : outputs) {
        for (const std::string& input : inputs)
            if (output != "-" && fs::is_regular_file(input) && fs::equivalent(output, input))
                usage_error("the output " + output + " would overwrite the input " + input);
        if (is_stream(output))
            continue;
        if (llvm::is_contained(seen, resolved(output)))
            usage_error("two outputs would be written to " + output);
        seen.push_back(resolved(output));
    }
}

Outputs::~Outputs() {
    for (const Staged& staged : staged_) {
        std::remove(staged.temporary.c_str());
        llvm::sys::DontRemoveFileOnSignal(staged.temporary);
    }
}

void Outputs::add(const std::string& path, llvm::ArrayRef<llvm::StringRef> pieces,
                  bool executable) {
    if (is_stream(path)) {
        streamed_.push_back({path, llvm::join(pieces, "")});
        return;
    }
    if (fs::is_directory(path))
        check_written(path, std::make_error_code(std::errc::is_a_directory));

    // fs::TempFile would also fill in any % in the names of the folders.
    llvm::SmallString<32> name;
    fs::createUniquePath("/.kiln-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
    const std::string target = resolved(path);
    const std::string temporary = (llvm::sys::path::parent_path(target) + name).str();
    int descriptor = -1;
    check_written(path, fs::openFileForWrite(temporary, descriptor, fs::CD_CreateNew, fs::OF_None,
                                             executable ? 0777 : 0666));
    llvm::sys::RemoveFileOnSignal(temporary);
    staged_.push_back({target, temporary});
    llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
    write(stream, pieces, path);
}

void Outputs::replace(const std::string& path, llvm::StringRef text) {
    check_written(path, fs::access(path, fs::AccessMode::Write));
    const llvm::ErrorOr<fs::perms> permissions = fs::getPermissions(path);
    check_written(path, permissions.getError());
    add(path, {text});
    check_written(path, fs::setPermissions(staged_.back().temporary, *permissions));
}

void Outputs::commit() {
    for (const auto& [path, content] : streamed_) {
        std::error_code error;
        llvm::raw_fd_ostream stream(path, error, fs::OF_Append);
        check_written(path, error);
        write(stream, {content}, path);
    }
    for (const auto& [path, temporary] : staged_)
        check_written(path, fs::rename(temporary, path));
}

} // namespace kiln::driver
