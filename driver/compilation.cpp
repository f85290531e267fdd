#include "driver/compilation.h"

#include "codegen/brief_calls.h"
#include "codegen/c_interface.h"
#include "codegen/source_file.h"
#include "driver/explanation.h"
#include "frontend/lower.h"
#include "frontend/syntax/ast_printer.h"
#include "frontend/uir/reader.h"
#include "ir/printer.h"
#include "passes/pipeline.h"
#include "passes/plans/split.h"
#include "passes/ranks/shares.h"

#include <llvm/Support/Path.h>

namespace kiln::driver {

namespace {

codegen::CompiledInstance compile_instance(const ir::Function& function, const CodeOptions& options,
                                           bool is_distributed = false) {
    std::vector<ir::Target> targets;
    if (options.reference && !is_distributed)
        targets.push_back({options.isas.front(), ir::Layout::Columns, true});
    for (const ir::Isa& isa : options.fast ? options.isas : std::vector<ir::Isa>())
        for (const ir::Layout layout : can_walk_structs(function.signature)
                                           ? options.layouts
                                           : std::vector{ir::Layout::Columns})
            targets.push_back({isa, layout, false, is_distributed});
    codegen::CompiledInstance bodies;
    for (const ir::Target& target : targets)
        bodies.push_back({target, passes::compile(function, target)});
    return bodies;
}

passes::Halves split_for(const ir::Function& function, const ir::Isa& isa) {
    return passes::split(function, /*cuts_panels=*/isa.id != KILN_ISA_CUDA);
}

codegen::CompiledPlan compile_plan(const ir::Function& function, const CodeOptions& options) {
    const passes::Halves halves = split_for(function, options.isas.front());
    return {compile_instance(halves.prepare, options), compile_instance(halves.run, options),
            halves.panels};
}

/// Code for a single call needs none.
void drop_plan(ir::KernelInterface& kernel) {
    for (ir::Signature& instance : kernel.instances)
        for (ir::Port& port : instance.parameters)
            port.is_fixed = false;
}

} // namespace

CodeOptions cuda_options() {
    CodeOptions options;
    options.isas = {ir::cuda_isa};
    options.reference = false;
    return options;
}

struct Compilation::State {
    ir::Diagnostics diagnostics;
    frontend::Sources sources;
    ir::Module module;
    std::optional<std::vector<ir::Values>> slot_data;

    Explanation explain_function(const ir::Function& function, const ir::Isa& isa) const {
        return explain(passes::compile(function, usual_target(function, isa)), diagnostics, isa);
    }

    PlanExplanation explain_plan(const ir::Function& function, const ir::Isa& isa) const {
        const passes::Halves halves = split_for(function, isa);
        return {explain_function(halves.prepare, isa),
                explain_state(halves.prepare.signature.results, halves.panels),
                explain_function(halves.run, isa)};
    }

    std::string refusal_text(const passes::NotDistributable& obstacle) const {
        return diagnostics.place_of(obstacle.reason.location) +
               ": cannot be distributed: " + obstacle.reason.text;
    }

    codegen::CompiledSharing compile_sharing(const std::vector<ir::Function>& instances,
                                             const CodeOptions& options) const {
        codegen::CompiledSharing sharing;
        try {
            for (const ir::Function& instance : instances)
                sharing.instances.push_back(compile_instance(instance, options, true));
        } catch (const passes::NotDistributable& obstacle) {
            return {refusal_text(obstacle), {}};
        }
        return sharing;
    }

    codegen::CompiledModule compile(const CodeOptions& options) const {
        codegen::CompiledModule compiled{module.interface, options.isas, {}, options.main};
        compiled.source_name = llvm::sys::path::filename(sources.dependencies.front());
        compiled.interface.kernels.clear();
        for (std::size_t k = 0; k < module.interface.kernels.size(); ++k) {
            const ir::KernelInterface& kernel = module.interface.kernels[k];
            if (options.only_kernel
                    ? k != *options.only_kernel
                    : kernel.is_program && options.main == codegen::MainFunction::None)
                continue;
            compiled.interface.kernels.push_back(kernel);
            if (options.only_kernel)
                drop_plan(compiled.interface.kernels.back());
            compiled.kernels.emplace_back();
            compiled.plans.emplace_back();
            if (options.distributed) {
                compiled.shared.push_back(compile_sharing(module.kernels[k], options));
                if (!compiled.shared.back().refusal.empty() && !kernel.is_program)
                    options.warn(kernel.name + ": " + compiled.shared.back().refusal);
            }
            compiled.brief.push_back(codegen::brief_extent(module.kernels[k]));
            for (const ir::Function& instance : module.kernels[k]) {
                compiled.kernels.back().push_back(compile_instance(instance, options));
                if (codegen::has_plan(compiled.interface.kernels.back()))
                    compiled.plans.back().push_back(compile_plan(instance, options));
            }
        }
        return compiled;
    }

    Explanation explain_sharing(const ir::Function& function, const ir::Isa& isa) const {
        ir::Target target = usual_target(function, isa);
        target.is_distributed = true;
        try {
            const ir::Function compiled = passes::compile(function, target);
            Explanation explanation = explain(compiled, diagnostics, isa);
            explanation.communication = explain_communication(compiled, diagnostics);
            return explanation;
        } catch (const passes::NotDistributable& obstacle) {
            Explanation explanation = explain_function(function, isa);
            explanation.refusal = refusal_text(obstacle);
            return explanation;
        }
    }

    std::vector<KernelExplanation> explain_all(const ir::Isa& isa, bool distributed) const {
        std::vector<KernelExplanation> kernels;
        for (const auto& [kernel, instances] : llvm::zip(module.interface.kernels, module.kernels))
            for (const ir::Function& instance : instances)
                kernels.push_back(
                    {distributed ? explain_sharing(instance, isa) : explain_function(instance, isa),
                     codegen::has_plan(kernel) && !distributed
                         ? std::optional(explain_plan(instance, isa))
                         : std::nullopt});
        return kernels;
    }
};

Compilation::Compilation(const std::string& path, const SourceOptions& options)
    : state_(std::make_unique<State>()) {
    if (frontend::uir::is_uir_file(path)) {
        frontend::uir::Program program = frontend::uir::read(path, state_->diagnostics);
        state_->sources.dependencies = {path};
        state_->module = std::move(program.module);
        state_->slot_data = std::move(program.data);
        return;
    }
    state_->sources = frontend::load_sources(
        path, {options.include_dirs, options.defines, options.target}, state_->diagnostics);
    // Checking a tree with holes would only report what is missing from it.
    if (!state_->diagnostics.failed())
        state_->module = frontend::lower(state_->sources, state_->diagnostics);
}

Compilation::~Compilation() = default;

const ir::Diagnostics& Compilation::diagnostics() const {
    return state_->diagnostics;
}

const std::vector<std::string>& Compilation::dependencies() const {
    return state_->sources.dependencies;
}

const ir::ModuleInterface& Compilation::interface() const {
    return state_->module.interface;
}

const std::vector<ir::Values>* Compilation::slot_data() const {
    return state_->slot_data ? &*state_->slot_data : nullptr;
}

std::string Compilation::cpp(const CodeOptions& options) const {
    return codegen::print_source_files(state_->compile(options), diagnostics(),
                                       codegen::Splitting::None)[0];
}

std::vector<std::string> Compilation::cpp_parts(const CodeOptions& options) const {
    return codegen::print_source_files(state_->compile(options), diagnostics(),
                                       codegen::Splitting::IfLarge);
}

std::string Compilation::manifest(const CodeOptions& options) const {
    codegen::BuildFacts build = {{}, options.isas.front().id == KILN_ISA_CUDA, options.distributed};
    ir::ModuleInterface described = interface();
    if (options.main == codegen::MainFunction::None)
        std::erase_if(described.kernels, [](const auto& kernel) { return kernel.is_program; });
    for (const std::vector<ir::Function>& instances : state_->module.kernels)
        build.brief.push_back(codegen::brief_extent(instances));
    return codegen::print_manifest(described, build);
}

std::string Compilation::explain_text(const ir::Isa& isa, bool distributed) const {
    return to_text(state_->explain_all(isa, distributed), isa.name);
}

std::string Compilation::explain_json(const ir::Isa& isa, bool distributed) const {
    return to_json(state_->explain_all(isa, distributed), isa.name);
}

std::string Compilation::dump(std::string_view stage, const ir::Isa& isa) const {
    // A .uir file is its own syntax tree.
    if (stage == "parse" && state_->slot_data)
        stage = "lower";
    if (stage == "parse")
        return frontend::ast::to_text(state_->sources.files.front().syntax);
    std::string text;
    for (const std::vector<ir::Function>& instances : state_->module.kernels)
        for (const ir::Function& instance : instances)
            text += (text.empty() ? "" : "\n") +
                    ir::to_text(passes::compile(instance, usual_target(instance, isa), stage));
    return text;
}

std::vector<std::string> Compilation::dump_stages() {
    std::vector<std::string> stages = passes::pass_names();
    stages.insert(stages.begin(), "parse");
    return stages;
}

} // namespace kiln::driver
