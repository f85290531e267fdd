#include "frontend/lower.h"

#include "frontend/limits.h"
#include "frontend/lower/inlined_size.h"
#include "frontend/lower/kernels.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

void add_record(std::vector<ir::RecordPtr>& records, const ir::Element& element) {
    const auto* record = std::get_if<ir::RecordPtr>(&element);
    if (record == nullptr || std::ranges::contains(records, *record))
        return;
    for (const ir::Member& member : (*record)->members)
        add_record(records, member.element);
    records.push_back(*record);
}

void add_kernel(ir::Module& module, ir::KernelInterface kernel,
                std::vector<ir::Function> instances) {
    for (ir::Function& instance : instances) {
        drop_unused_symbols(instance.body);
        kernel.instances.push_back(instance.signature);
        for (const auto* ports : {&instance.signature.parameters, &instance.signature.results})
            for (const ir::Port& port : *ports)
                add_record(module.interface.records, port.element);
    }
    module.interface.kernels.push_back(std::move(kernel));
    module.kernels.push_back(std::move(instances));
}

std::vector<TypeArguments> choices_of(const ast::Function& function, ir::Diagnostics& diagnostics,
                                      ShapeCache& shapes) {
    Context cx(diagnostics, shapes);
    std::vector<TypeArguments> choices;
    cx.builder.open();
    cx.recovering([&] { choices = instances_of(cx, function); });
    return choices;
}

std::vector<ir::Function> lower_instances(const SourceFile& file, const ast::Function& function,
                                          ir::Diagnostics& diagnostics, ShapeCache& shapes,
                                          Survey* survey) {
    std::vector<ir::Function> instances;
    for (const TypeArguments& type_arguments : choices_of(function, diagnostics, shapes)) {
        Context cx(diagnostics, shapes, survey);
        if (auto instance = lower_kernel(cx, file, function, type_arguments))
            instances.push_back(std::move(*instance));
    }
    return instances;
}

/// Refuses what inlining makes too large, before any time goes into the functions that are not.
void rehearse(const SourceFile& file, ir::Diagnostics& diagnostics) {
    ShapeCache shapes;
    const auto count = [&](auto lower_one) {
        Rehearsal rehearsal;
        Context cx(diagnostics, shapes);
        cx.rehearsal = &rehearsal;
        cx.is_trial = true;
        try {
            lower_one(cx);
        } catch (const TrialError&) { // NOLINT(bugprone-empty-catch): real lowering reports it
        }
    };
    for (const ast::Function& function : file.syntax.functions)
        for (const TypeArguments& type_arguments : choices_of(function, diagnostics, shapes))
            count([&](Context& cx) { lower_kernel(cx, file, function, type_arguments); });
    count([&](Context& cx) { lower_program(cx, file); });
}

bool is_program(const ast::File& file) {
    return std::ranges::any_of(file.statements, [](const ast::Statement& statement) {
        const auto* declaration = statement.as<ast::Declaration>();
        return declaration == nullptr || declaration->is_var;
    });
}

} // namespace

// Everything is checked on its own, used or not. Only the first file's kernels are exported.
ir::Module lower(const Sources& sources, ir::Diagnostics& diagnostics, Survey* survey) {
    ir::Module module;
    module.interface.name = sources.name;
    ShapeCache shapes;
    try {
        if (check_inlined_sizes(sources, diagnostics) > quickly_inlined_expressions)
            for (const SourceFile& file : sources.files)
                rehearse(file, diagnostics);
        for (const SourceFile& file : sources.files) {
            const bool is_first = &file == &sources.files.front();
            for (const ast::Function& function : file.syntax.functions) {
                auto instances = lower_instances(file, function, diagnostics, shapes, survey);
                if (is_first && function.is_kernel)
                    add_kernel(module,
                               {function.name.text, function.header, function.doc, {}, false},
                               std::move(instances));
            }
            Context cx(diagnostics, shapes, survey);
            std::vector<ir::Function> program;
            program.push_back(lower_program(cx, file));
            if (is_first && is_program(file.syntax))
                add_kernel(module, {"main", "", "", {}, true}, std::move(program));
        }
    } catch (const LimitError&) {
        return {};
    }
    if (survey != nullptr)
        survey->shapes = shapes;
    return module;
}

} // namespace kiln::frontend
