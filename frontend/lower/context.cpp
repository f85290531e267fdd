#include "frontend/lower/context.h"

#include "frontend/limits.h"
#include "frontend/lower/inlined_size.h"
#include "frontend/lower/operators/tree.h"
#include "frontend/lower/surveying.h"

#include <algorithm>

namespace kiln::frontend {

std::string Context::describe(const Operand& operand) const {
    if (const auto* group = operand.as<Group>())
        return group->members.empty() ? "nothing"
               : group->is_factor     ? "a factor"
                                      : "a group of results";
    if (const auto* lazy = operand.as<LinearOperator>())
        return "an operator of " + describe(ir::Shape{lazy->tree->rows, lazy->tree->columns});
    if (operand.as<Scalar>() != nullptr && adapts(operand))
        return is_float(element_type(operand)) ? "a real number" : "an integer";
    return describe(type_of(operand));
}

std::string Context::describe(const Type& type) const {
    return Type{type.element, extents.nominal(type.shape)}.str();
}

std::string Context::describe(const ir::Shape& shape) const {
    return ir::to_string(extents.nominal(shape));
}

void Context::report(ir::Location location, std::string name, std::string message,
                     std::string hint) {
    if (is_trial)
        throw TrialError();
    diagnostics.error(location, std::move(name), std::move(message), std::move(hint));
}

void Context::fail(std::string name, std::string message, std::string hint) {
    report(here(), std::move(name), std::move(message), std::move(hint));
    throw SourceError();
}

bool Context::recovering(llvm::function_ref<void()> lower) {
    const int region = builder.region_id();
    const std::size_t active = in_progress.size();
    try {
        lower();
        return true;
    } catch (const std::overflow_error& error) {
        report(here(), "too-large", error.what());
    } catch (const SourceError&) { // NOLINT(bugprone-empty-catch): it is already reported
    }
    if (diagnostics.errors().size() >= enough_errors)
        throw LimitError();
    builder.unwind_to(region);
    in_progress.resize(active);
    return false;
}

void Context::check(const Value& condition, kiln_status status, std::vector<std::string> text,
                    const Values& numbers) {
    text.front().insert(0, diagnostics.place_of(here()) + ": ");
    builder.check(condition, {status, std::move(text)}, numbers);
}

void Context::require(const Value& condition, std::string name, kiln_status status,
                      std::vector<std::string> text, const Values& numbers) {
    if (condition != Value::boolean(false) || is_inlining() ||
        !std::ranges::all_of(numbers, &Value::is_constant))
        return check(condition, status, std::move(text), numbers);
    for (std::size_t i = 0; i < numbers.size(); ++i)
        text[0] += numbers[i].constant_text() + text[i + 1];
    fail(std::move(name), text[0]);
}

void Context::count_inlined(std::size_t expressions) {
    inlined_expressions += expressions;
    if (inlined_expressions > max_inlined_expressions)
        refuse_inlining(diagnostics, here());
}

llvm::SaveAndRestore<int> Context::descend() {
    count_inlined(is_inlining() ? 1 : 0);
    if (depth > max_depth + max_nesting) {
        diagnostics.error(here(), "too-deep",
                          "expressions, blocks and calls are nested more than " +
                              std::to_string(max_depth) + " deep here");
        throw LimitError();
    }
    return {depth, depth + 1};
}

Variable& Context::declare(const ast::Name& name, Variable::Kind kind, Operand value,
                           bool is_slot) {
    const Variable* earlier = frame->find(name.text);
    if (earlier != nullptr && earlier->is_slot)
        report(name.location, "duplicate-name",
               quote(name.text) + " is already a slot of this flow");
    else if (earlier != nullptr && name.text != "_" && earlier->number >= frame->block_start)
        report(name.location, "duplicate-name", quote(name.text) + " is declared twice");
    suggest_name(value, name.text);
    Variable& variable = frame->add({name.text, kind, std::move(value), is_slot, name.location});
    note_variable(*this, name.location, variable);
    return variable;
}

const Global* Context::find_global(const std::string& name) const {
    const auto found = frame->file.globals.find(name);
    return found != frame->file.globals.end() ? &found->second : nullptr;
}

} // namespace kiln::frontend
