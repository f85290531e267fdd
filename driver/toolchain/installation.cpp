#include "driver/toolchain/installation.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include <filesystem>

namespace kiln::driver {

std::string installed_path(std::string_view relative) {
    const std::filesystem::path executable = llvm::sys::fs::getMainExecutable("kiln", nullptr);
    return executable.parent_path().parent_path() / relative;
}

std::vector<std::string> runtime_link_flags() {
    std::vector<std::string> flags = {"-L" + installed_path("lib")};
    for (const llvm::StringRef flag : llvm::split(KILN_RUNTIME_LIBS, ' '))
        flags.push_back(flag.str());
    return flags;
}

} // namespace kiln::driver
