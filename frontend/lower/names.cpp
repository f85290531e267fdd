#include "frontend/lower/names.h"

#include "frontend/lower/arrays.h"
#include "frontend/lower/calls.h"
#include "frontend/lower/expressions.h"
#include "frontend/lower/hints.h"
#include "frontend/lower/surveying.h"
#include "frontend/lower/types.h"

#include <algorithm>
#include <limits>
#include <numbers>

namespace kiln::frontend {
namespace {

const std::map<std::string_view, double> built_in_constants = {
    {"pi", std::numbers::pi},
    {"inf", std::numeric_limits<double>::infinity()},
    {"nan", std::numeric_limits<double>::quiet_NaN()}};

const Operand& unless_poisoned(const Operand& value) {
    return value.as<Poison>() == nullptr ? value : throw SourceError();
}

/// A top-level constant is computed once, ahead of the statement that first needs it.
Operand evaluate_constant(Context& cx, const Global& global) {
    const ast::Declaration* declaration = global.as<ast::Declaration>();
    if (const auto known = cx.constants.find(declaration);
        known != cx.constants.end() && cx.builder.is_open(known->second.region))
        return unless_poisoned(known->second.value);
    if (std::ranges::contains(cx.in_progress, declaration))
        cx.fail("cycle", quote(declaration->names[0].text) + " is defined in terms of itself");

    Frame frame(*global.file, nullptr);
    const llvm::SaveAndRestore in_frame(cx.frame, &frame);
    const llvm::SaveAndRestore exact(cx.builder.relaxed, false);
    cx.in_progress.push_back(declaration);
    const llvm::SaveAndRestore whole_arrays(cx.per_element, false);
    Operand value = Poison{};
    cx.builder.in_outermost(
        [&] { cx.recovering([&] { value = lower_initial_value(cx, *declaration); }); });
    cx.in_progress.pop_back();
    suggest_name(value, declaration->names[0].text);
    cx.constants.insert_or_assign(declaration, Context::Constant{value, cx.builder.outermost_id()});
    return unless_poisoned(value);
}

[[noreturn]] void fail_unknown(Context& cx, const std::string& name) {
    if (names_a_function(cx, name) || cx.find_global(name) != nullptr)
        cx.fail("not-a-value", quote(name) + " is a function or a type, not a value");
    if (is_top_level_variable(cx.frame->file, name))
        cx.fail("not-a-constant",
                quote(name) + " is a variable of the program, and has no value here",
                "kernels, fns and the constants that they use see only constants; pass it in");
    cx.fail("unknown-name", quote(name) + " is not declared", undeclared_hint(cx, name));
}

/// Whether it is such as `a[i]` for a `var a`. As a view, that would keep all of the old `a` alive
/// past the next write, which would then need a copy.
bool is_row_of_variable(Context& cx, const ast::Expression& written, const Operand& value) {
    const Variable* variable = cx.frame->find_root(written);
    return variable != nullptr && cx.frame->is_writable(*variable) &&
           value.as<Array>() != nullptr && !cx.extents.varies(shape_of(value)) &&
           shape_of(value).size() < shape_of(variable->value).size();
}

} // namespace

bool is_top_level_variable(const SourceFile& file, const std::string& name) {
    return std::ranges::any_of(file.syntax.statements, [&](const ast::Statement& statement) {
        const auto* declaration = statement.as<ast::Declaration>();
        return declaration != nullptr &&
               std::ranges::contains(declaration->names, name, &ast::Name::text);
    });
}

std::string suggest_value(const Context& cx, const std::string& name) {
    std::vector<std::string> candidates = {"true", "false", "pi", "inf", "nan"};
    for (const Variable& variable : cx.frame->variables())
        candidates.push_back(variable.name);
    for (const auto& [candidate, global] : cx.frame->file.globals)
        if (global.as<ast::Declaration>() != nullptr)
            candidates.push_back(candidate);
    return suggest(name, candidates);
}

bool names_a_value(Context& cx, const std::string& name) {
    const Global* global = cx.find_global(name);
    return cx.frame->find(name) != nullptr || built_in_constants.contains(name) ||
           (global != nullptr && global->as<ast::Declaration>() != nullptr);
}

bool names_a_shape(const Context& cx, const std::string& name) {
    const Global* global = cx.find_global(name);
    return global != nullptr &&
           (global->as<ast::Shape>() != nullptr || global->as<HostStruct>() != nullptr);
}

Operand look_up(Context& cx, const std::string& name) {
    note_name(cx, name);
    if (const Variable* variable = cx.frame->find(name))
        return unless_poisoned(variable->value);
    if (const Global* global = cx.find_global(name);
        global != nullptr && global->as<ast::Declaration>() != nullptr)
        return evaluate_constant(cx, *global);
    if (!built_in_constants.contains(name))
        fail_unknown(cx, name);
    return Scalar{Value::real(ScalarType::F64, built_in_constants.at(name)), true, {}};
}

Operand lower_initial_value(Context& cx, const ast::Declaration& declaration) {
    const std::string name = quote(declaration.names[0].text);
    Operand value = declaration.type ? lower_as(cx, *declaration.value,
                                                resolve_type(cx, *declaration.type), name)
                                     : lower_expression(cx, *declaration.value);
    if (const auto* group = value.as<Group>(); group != nullptr && group->members.empty())
        cx.fail("no-result", "this gives no value for " + name);
    return is_row_of_variable(cx, *declaration.value, value) ? as_variable(cx, value)
                                                             : keep(cx, value);
}

} // namespace kiln::frontend
