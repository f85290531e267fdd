#include "driver/toolchain/clang.h"

#include "driver/toolchain/installation.h"
#include "driver/toolchain/target.h"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/TargetSelect.h>

#include <future>
#include <stdexcept>

namespace kiln::driver {
namespace {

void initialize_backend(const llvm::Triple& triple) {
    if (triple.isAArch64()) {
        LLVMInitializeAArch64TargetInfo();
        LLVMInitializeAArch64Target();
        LLVMInitializeAArch64TargetMC();
        LLVMInitializeAArch64AsmPrinter();
        LLVMInitializeAArch64AsmParser();
    } else {
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
        LLVMInitializeX86AsmParser();
    }
}

/// These go straight to the front end. Clang's driver would search for a GCC, read CPATH, and turn
/// on what must stay off: system headers, math errno, exceptions and LLVM's own vectorisers.
std::vector<std::string> frontend_flags(const llvm::Triple& triple, Artifact artifact) {
    std::vector<std::string> flags;
    const auto add = [&](std::initializer_list<std::string> more) { flags.append_range(more); };
    add({"-triple", triple.str(), "-std=c++20", "-fgnuc-version=4.2.1", "-fno-rtti"});
    add({"-ffp-contract=off", "-DKILN_EXACT_FLAGS"});
    add({"-O2", "-mconstructor-aliases", "-disable-llvm-verifier"});
    add({"-mrelocation-model", "pic", "-pic-level", "2", "-funwind-tables=2"});
    add({"-nostdsysteminc", "-nobuiltininc", "-isystem", KILN_CLANG_RESOURCE_DIR "/include"});
    add({"-I", installed_path("include"), "-fmacro-prefix-map=" + installed_path("include") + "="});
    add({"-w", "-ferror-limit", "5", "-fbracket-depth", "2048", "-x", "c++"});
    // A module uses few of the primitives, and need not parse the rest.
    add({"-fdelayed-template-parsing"});
    if (triple.isAArch64())
        add({"-target-feature", "+neon", "-target-feature", "+fp-armv8", "-fno-signed-char"});
    else
        add({"-target-cpu", "x86-64", "-tune-cpu", "generic"});
    if (artifact != Artifact::LlvmIr)
        add({"-discard-value-names"});
    return flags;
}

std::unique_ptr<clang::FrontendAction> make_action(Artifact artifact) {
    switch (artifact) {
    case Artifact::LlvmIr: return std::make_unique<clang::EmitLLVMAction>();
    case Artifact::Assembly: return std::make_unique<clang::EmitAssemblyAction>();
    case Artifact::Object: break;
    }
    return std::make_unique<clang::EmitObjAction>();
}

std::string run_clang(const std::string& source, const std::string& name, Artifact artifact,
                      const llvm::Triple& triple) {
    std::string errors;
    llvm::raw_string_ostream error_stream(errors);
    llvm::SmallString<0> output;
    clang::CompilerInstance compiler;
    compiler.createVirtualFileSystem();
    compiler.createDiagnostics(
        new clang::TextDiagnosticPrinter(error_stream, compiler.getDiagnosticOpts()));
    compiler.setVerboseOutputStream(llvm::nulls());

    const std::vector<std::string> flags = frontend_flags(triple, artifact);
    const auto arguments =
        llvm::map_to_vector(flags, [](const std::string& flag) { return flag.c_str(); });
    clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), arguments,
                                              compiler.getDiagnostics());
    clang::ProcessWarningOptions(compiler.getDiagnostics(), compiler.getDiagnosticOpts(),
                                 compiler.getVirtualFileSystem());
    compiler.getFrontendOpts().Inputs = {
        {llvm::MemoryBufferRef(source, name), clang::InputKind(clang::Language::CXX)}};
    compiler.setOutputStream(std::make_unique<llvm::raw_svector_ostream>(output));

    if (!compiler.ExecuteAction(*make_action(artifact)))
        throw std::logic_error("the generated C++ does not compile:\n" + errors);
    return std::string(output);
}

llvm::Triple prepared_target(const std::string& target) {
    llvm::Triple triple(resolve_target(target));
    initialize_backend(triple);
    return triple;
}

} // namespace

std::string compile_cpp(const std::string& source, const std::string& name, Artifact artifact,
                        const std::string& target) {
    return run_clang(source, name, artifact, prepared_target(target));
}

std::vector<std::string> compile_parts(std::span<const std::string> sources,
                                       const std::string& name) {
    const llvm::Triple triple = prepared_target("");
    // Where no thread can be started, a part waits for its turn on this one.
    std::vector<std::future<std::string>> others;
    for (const std::string& source : sources.subspan(1))
        others.push_back(std::async(run_clang, source, name, Artifact::Object, triple));
    std::vector<std::string> objects = {run_clang(sources[0], name, Artifact::Object, triple)};
    for (std::future<std::string>& other : others)
        objects.push_back(other.get());
    return objects;
}

} // namespace kiln::driver
