// `kiln run`: compiles a program or one kernel for this CPU, and calls it.
#include "driver/commands/commands.h"
#include "driver/commands/common.h"
#include "driver/commands/kernel_call.h"
#include "driver/values/json.h"
#include "driver/values/npy.h"
#include "kiln/core/settings.h"

#include <llvm/Support/FileSystem.h>

#include <filesystem>

namespace kiln::driver {
namespace {

/// A result, or the final value of a `mut` argument.
struct Outcome {
    std::string name;
    std::size_t position; // among the parameters and then the results
};

std::vector<Outcome> outcomes_of(const ir::Signature& signature) {
    std::vector<Outcome> outcomes;
    for (const auto [index, parameter] : llvm::enumerate(signature.parameters))
        if (parameter.is_mut)
            outcomes.push_back({parameter.name, index});
    for (const auto [index, result] : llvm::enumerate(signature.results)) {
        std::string name = result.name;
        if (name.empty())
            name = "result" + (signature.results.size() == 1 ? "" : std::to_string(index));
        while (std::ranges::count(outcomes, name, &Outcome::name) != 0)
            name += '_';
        outcomes.push_back({name, signature.parameters.size() + index});
    }
    return outcomes;
}

const ir::Port& port_at(const ir::Signature& signature, std::size_t position) {
    if (position < signature.parameters.size())
        return signature.parameters[position];
    return signature.results[position - signature.parameters.size()];
}

void print_outcomes(const ir::Signature& signature, const std::vector<Value>& values) {
    std::string text = "{";
    for (const auto& [name, position] : outcomes_of(signature)) {
        text += (text.size() == 1 ? "\"" : ", \"") + name + "\": ";
        append_json(text, values[position], port_at(signature, position));
    }
    print(text + "}\n");
}

std::string outcome_path(const std::string& folder, const Outcome& outcome) {
    return std::filesystem::path(folder) / (outcome.name + ".npy");
}

void save_outcomes(const ir::Signature& signature, const std::vector<Value>& values,
                   const std::string& folder) {
    if (const std::error_code error =
            llvm::sys::fs::create_directories(folder, true, llvm::sys::fs::all_all))
        usage_error("cannot make the folder " + folder + ": " + error.message());
    Outputs outputs;
    for (const Outcome& outcome : outcomes_of(signature))
        write_npy(outputs, outcome_path(folder, outcome), values[outcome.position],
                  port_at(signature, outcome.position));
    outputs.commit();
}

void run_kernel(const RunCommand& command, const Compilation& compilation, std::size_t index) {
    const ir::Signature& signature = compilation.interface().kernels[index].instances.front();
    const std::vector<std::string> texts = match_arguments(command, compilation, index);
    if (const std::string& folder = command.output_folder;
        folder.ends_with(".npy") && !llvm::sys::fs::is_directory(folder))
        usage_error("-o takes a folder, not " + folder + ": `-o out` writes out/result.npy");
    if (!command.output_folder.empty()) {
        std::vector<std::string> paths;
        for (const Outcome& outcome : outcomes_of(signature))
            paths.push_back(outcome_path(command.output_folder, outcome));
        std::vector<std::string> inputs = compilation.dependencies();
        inputs.append_range(texts);
        check_outputs(paths, inputs);
    }

    KernelCall call(compilation, index, read_arguments(compilation, index, texts),
                    rt::settings().dispatch);
    kiln_call record = {};
    call.invoke(record);
    if (command.output_folder.empty())
        print_outcomes(signature, call.values());
    else
        save_outcomes(signature, call.values(), command.output_folder);
}

void run_program(const RunCommand& command, const Compilation& compilation) {
    const ir::ModuleInterface& module = compilation.interface();
    if (!command.arguments.empty() || !command.output_folder.empty())
        usage_error("arguments and -o need --kernel NAME to pick from " + command.file + "; " +
                    kernel_list(module));
    kiln_call record = {};
    if (const auto program = find_program(module))
        KernelCall(compilation, *program, {}, rt::settings().dispatch).invoke(record);
    else if (!module.kernels.empty())
        usage_error(command.file + " has no top-level statements, so give --kernel NAME; " +
                    kernel_list(module));
}

} // namespace

void execute(const RunCommand& command) {
    const Compilation compilation(command.file, command.source);
    require_no_errors(compilation);
    if (const std::optional<std::size_t> kernel = named_kernel(command, compilation))
        run_kernel(command, compilation, *kernel);
    else
        run_program(command, compilation);
}

} // namespace kiln::driver
