// `kiln build`: writes a module in one of its forms, and its header and depfile.
#include "codegen/header.h"
#include "driver/commands/commands.h"
#include "driver/commands/common.h"
#include "driver/depfile.h"
#include "driver/files.h"
#include "driver/toolchain/clang.h"
#include "driver/toolchain/link.h"
#include "driver/toolchain/target.h"

#include <llvm/ADT/STLExtras.h>

#include <filesystem>

namespace kiln::driver {
namespace {

codegen::MainFunction main_function(const BuildCommand& command) {
    if (command.emit == Emit::Exe)
        return codegen::MainFunction::Strong;
    if (command.no_main || command.emit == Emit::Static || command.emit == Emit::Shared)
        return codegen::MainFunction::None;
    return codegen::MainFunction::Weak;
}

/// The generated header includes the imported ones, and a compiler looks beside it first.
void check_included(llvm::StringRef imported, const ir::ModuleInterface& module,
                    const std::filesystem::path& path) {
    if (path.filename() == std::filesystem::path(imported.str()).lexically_normal())
        usage_error("the generated " + path.string() +
                    " would include itself in place of the imported " + imported.str() +
                    "; name it " + module.name + ".k.h instead");
    // An #include has no escapes. A name with a quote goes between < and >.
    if (imported.find_first_of("\r\n") != llvm::StringRef::npos ||
        (imported.contains('"') && (imported.contains('>') || imported.contains("/*"))))
        usage_error("no #include can name the imported " + imported.str() + "; rename it");
}

std::string header_text(const ir::ModuleInterface& module, const std::filesystem::path& path) {
    for (const ir::RecordPtr& record : module.records)
        if (!record->host_header.empty())
            check_included(record->host_header, module, path);
    return codegen::print_header(module);
}

bool is_for_cuda(const BuildCommand& command) {
    return command.emit == Emit::Cuda ||
           (command.emit == Emit::Manifest && llvm::is_contained(command.isas, ir::cuda_isa.name));
}

CodeOptions code_options(const BuildCommand& command, const ir::ModuleInterface& module) {
    if (is_for_cuda(command))
        return cuda_options();
    CodeOptions code;
    code.isas = select_isas(command.isas, command.source.target);
    code.distributed = command.mpi;
    code.warn = [](const std::string& text) { print_error("kiln: warning: " + text + "\n"); };
    if (find_program(module))
        code.main = main_function(command);
    else if (command.emit == Emit::Exe)
        usage_error(command.file + " has no top-level statements to make an executable of");
    return code;
}

std::string generate(const BuildCommand& command, const Compilation& compilation) {
    const ir::ModuleInterface& module = compilation.interface();
    const CodeOptions code = code_options(command, module);
    const auto compile = [&](Artifact artifact) {
        return compile_cpp(compilation.cpp(code), module.name + ".cpp", artifact,
                           command.source.target);
    };
    const auto objects = [&] {
        return compile_parts(compilation.cpp_parts(code), module.name + ".cpp");
    };
    switch (command.emit) {
    case Emit::Cuda:
    case Emit::Cpp: return compilation.cpp(code);
    case Emit::Llvm: return compile(Artifact::LlvmIr);
    case Emit::Asm: return compile(Artifact::Assembly);
    case Emit::Obj: return compile(Artifact::Object);
    case Emit::Static: return make_archive(compile(Artifact::Object), module.name + ".o");
    case Emit::Shared: return link_shared_library(objects());
    case Emit::Exe: return link_executable(objects());
    case Emit::Header: return header_text(module, command.output);
    case Emit::Manifest: break;
    }
    return compilation.manifest(code);
}

void check_isas(const BuildCommand& command) {
    if (is_for_cuda(command) && command.mpi)
        usage_error("--mpi is for the CPU, and does not go with --emit=cuda");
    for (const std::string& name : command.isas) {
        const bool is_cuda = name == ir::cuda_isa.name;
        if (is_cuda && !is_for_cuda(command))
            usage_error("--isa cuda goes with --emit=cuda, whose output nvcc compiles");
        if (!is_cuda && is_for_cuda(command))
            usage_error("--emit=cuda takes no --isa " + name +
                        ": its output suits every GPU, and nvcc's -arch chooses one");
    }
}

/// Empty if none is wanted.
std::string depfile_path(const BuildCommand& command) {
    if (!command.depfile.empty() || !command.write_depfile)
        return command.depfile;
    if (is_stream(command.output))
        usage_error("-MD needs -MF DEPFILE when the output is no file");
    return std::filesystem::path(command.output).replace_extension(".d");
}

} // namespace

void execute(const BuildCommand& command) {
    check_isas(command);
    const bool links = command.emit == Emit::Shared || command.emit == Emit::Exe;
    if (!is_host(command.source.target) && links)
        usage_error("cannot link for " + command.source.target +
                    " with this machine's runtime; use --emit=obj or --emit=static");
    const Compilation compilation(command.file, command.source);
    require_no_errors(compilation);

    std::vector<std::string> targets = {command.output};
    if (!command.header.empty())
        targets.push_back(command.header);
    const std::string depfile = depfile_path(command);
    std::vector<std::string> written = targets;
    if (!depfile.empty())
        written.push_back(depfile);
    check_outputs(written, compilation.dependencies());

    // Nothing is on disk while this takes its time, so a kill leaves no litter.
    const std::string product = generate(command, compilation);
    // The depfile comes first, so that an interrupted build leaves no output without its rules.
    Outputs outputs;
    if (!depfile.empty())
        outputs.add(depfile,
                    {depfile_text(targets, compilation.dependencies(), command.depfile_for_make)});
    outputs.add(command.output, {product}, links);
    if (!command.header.empty())
        outputs.add(command.header, {header_text(compilation.interface(), command.header)});
    outputs.commit();
}

} // namespace kiln::driver
