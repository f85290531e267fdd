#include "driver/toolchain/link.h"

#include "driver/failure.h"
#include "driver/files.h"
#include "driver/toolchain/installation.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace kiln::driver {
namespace {

std::string find_compiler_driver() {
    for (const char* name : {"c++", "g++", "clang++-22", "clang++"})
        if (const auto path = llvm::sys::findProgramByName(name))
            return *path;
    usage_error("linking needs a C++ compiler, and PATH has none of c++, g++ and clang++");
}

std::string link(std::span<const std::string> objects, const std::vector<std::string>& flags) {
    // LLVM's own function would also fill in any % in TMPDIR.
    llvm::SmallString<128> folder;
    llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
    folder += "/kiln-XXXXXX";
    if (mkdtemp(const_cast<char*>(folder.c_str())) == nullptr)
        usage_error("cannot make the folder " + folder.str().str() + ": " + std::strerror(errno));
    const llvm::scope_exit cleanup(
        [&] { std::ignore = llvm::sys::fs::remove_directories(folder); });
    const std::string output = (folder + "/module").str();
    std::vector<std::string> inputs;
    Outputs files;
    for (const std::string& object : objects)
        files.add(inputs.emplace_back(output + std::to_string(inputs.size()) + ".o"), {object});
    files.commit();

    const std::string driver = find_compiler_driver();
    const std::vector<std::string> libraries = runtime_link_flags();
    std::vector<llvm::StringRef> command = {driver, "-o", output, "-Wl,--as-needed",
                                            "-Wl,--gc-sections"};
    llvm::append_range(command, inputs);
    llvm::append_range(command, flags);
    llvm::append_range(command, libraries);
    if (llvm::sys::ExecuteAndWait(driver, command) != 0)
        usage_error("linking failed: " + llvm::join(command, " "));
    return read_file(output)->getMemBufferRef().getBuffer().str();
}

} // namespace

std::string make_archive(const std::string& object, const std::string& member_name) {
    const llvm::NewArchiveMember member(llvm::MemoryBufferRef(object, member_name));
    std::string archive;
    llvm::raw_string_ostream stream(archive);
    llvm::cantFail(llvm::writeArchiveToStream(stream, member, llvm::SymtabWritingMode::NormalSymtab,
                                              llvm::object::Archive::K_GNU, /*Deterministic=*/true,
                                              /*Thin=*/false));
    return archive;
}

std::string link_shared_library(std::span<const std::string> objects) {
    // Unloading would take away code that the idle threads of OpenMP are still running.
    return link(objects, {"-shared", "-Wl,-Bsymbolic,-z,defs,-z,nodelete", "-Xlinker",
                          "--version-script=" + installed_path("share/kiln/exports.map")});
}

std::string link_executable(std::span<const std::string> objects) {
    return link(objects, {});
}

} // namespace kiln::driver
