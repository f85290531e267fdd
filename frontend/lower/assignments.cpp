#include "frontend/lower/assignments.h"

#include "frontend/lower/access.h"
#include "frontend/lower/arrays.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/expressions.h"
#include "frontend/lower/hints.h"
#include "frontend/lower/indexing.h"
#include "frontend/lower/names.h"
#include "frontend/syntax/ast_printer.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

using ast::Expression;

[[noreturn]] void fail_not_writable(Context& cx, const Variable& variable) {
    const std::string name = quote(variable.name);
    if (variable.is_slot)
        cx.fail("not-assignable", "the slot " + name + " can only be changed by assigning to it",
                "write the update in the body, as in `" + variable.name + " += e`");
    switch (variable.kind) {
    case Variable::Kind::Mutable:
        cx.fail("outer-write",
                "a flow body cannot assign to " + name + ", which is declared outside it",
                outer_write_hint(cx, variable));
    case Variable::Kind::Parameter:
        cx.fail("not-assignable", "the parameter " + name + " cannot be changed",
                shape_of(variable.value).empty() ? "copy it into a `var`" : "declare it `mut`");
    case Variable::Kind::Counter:
        cx.fail("not-assignable", "the counter " + name + " cannot be changed");
    case Variable::Kind::Captured:
        cx.fail("outer-write",
                "this fn cannot assign to " + name + ", which is declared outside it",
                "it sees the value that " + name + " had where the fn is written");
    case Variable::Kind::FoldedElement:
        cx.fail("reduce-writes-field", "a `reduce` cannot write the fields of " + name,
                "write them in a `self` before it, or use `scan`");
    case Variable::Kind::Constant: break;
    }
    cx.fail("not-assignable", name + " is a constant", "declare it with `var`");
}

/// Leaves to look_up what is not a missing declaration, but a function or a misspelt name.
void reject_undeclared_target(Context& cx, const std::string& name, bool is_whole) {
    const std::string message = quote(name) + " is not declared";
    if (!name_hint(cx, name).empty() || cx.find_global(name) != nullptr)
        return;
    if (cx.frame->in_flow_body)
        cx.fail("undeclared-slot", message, slot_hint(cx, name));
    if (is_whole && !is_top_level_variable(cx.frame->file, name) && suggest_value(cx, name).empty())
        cx.fail("unknown-name", message,
                "declare it: `const " + name + " = ..`, or `var " + name + " = ..` if it changes");
}

/// The shape of the records that a place in `root` holds, or null. It evaluates no subscript.
ir::RecordPtr record_at(Context& cx, const Expression& place, const Variable& root) {
    if (place.as<ast::Reference>() != nullptr)
        return root.value.as<Records>() != nullptr ? root.value.as<Records>()->record : nullptr;
    ir::RecordPtr owner = record_at(cx, *place.operands[0], root);
    const auto* name = place.as<ast::Member>();
    if (owner == nullptr || name == nullptr)
        return owner;
    const auto member = std::ranges::find(owner->members, name->name, &ir::Member::name);
    if (member != owner->members.end())
        return record_or_null(member->element);
    lower_expression(cx, place); // reports the missing field
    return nullptr;
}

/// The slot reads as the identity here, so the right side is just the term.
void lower_deposit(Context& cx, const ast::Assignment& assignment, const Frame::Deposit& deposit) {
    const ast::Expression& target = *assignment.target;
    const FixedPlace place(cx, target);
    const Operand bins = lower_expression(cx, *target.operands[0]);
    deposit.term->value =
        lower_as(cx, *assignment.value, {element_type(bins), {}}, quote(to_text(target)));
    deposit.position->value =
        typed(cx.builder.position(shape_of(bins), lower_indices(cx, target, bins)));
}

} // namespace

void lower_assignment(Context& cx, const ast::Assignment& assignment) {
    if (cx.frame->deposits.contains(&assignment))
        return lower_deposit(cx, assignment, cx.frame->deposits.at(&assignment));
    const Expression& target = *assignment.target;
    const ir::RecordPtr record = record_at(cx, target, assignable_root(cx, target));
    // The right side comes first, since it may call a fn that changes the target. But that of `+=`
    // starts by reading the target.
    std::optional<FixedPlace> place;
    if (assignment.is_compound)
        place.emplace(cx, target);
    const Operand value = lower_for(cx, *assignment.value, record);
    if (!place)
        place.emplace(cx, target);
    const auto fit = target.as<ast::Index>() != nullptr ? spread : fill;
    update_place(cx, target, [&](const Operand& old) {
        cx.at(uncommented(*assignment.value).location);
        return fit(cx, value, type_of(old), quote(to_text(target)));
    });
}

Variable& assignable_root(Context& cx, const Expression& place) {
    const Expression* root = root_of(place);
    cx.at((root != nullptr ? *root : place).location);
    if (root == nullptr)
        cx.fail("not-assignable", "this is not a variable, so it cannot be changed");
    const std::string& name = root->as<ast::Reference>()->name;
    Variable* variable = cx.frame->find(name);
    if (!names_a_value(cx, name))
        reject_undeclared_target(cx, name, root == &place);
    look_up(cx, name);
    cx.at(root->location);
    if (variable == nullptr)
        cx.fail("not-assignable", quote(name) + " is a constant");
    if (!cx.frame->is_writable(*variable))
        fail_not_writable(cx, *variable);
    return *variable;
}

void set_variable(Context& cx, Variable& variable, const Operand& value) {
    const auto* array = variable.value.as<Array>();
    Values values;
    if (const auto* records = variable.value.as<Records>())
        values = field_values(cx, value, records->outer);
    else if (array != nullptr && array->stored)
        values = {store(cx, *value.as<Array>())};
    else
        values = items_of(cx, value);
    std::span<const Value> rest = values;
    variable.value = with_values(variable.value, rest);
}

void update_place(Context& cx, const Expression& commented_place,
                  llvm::function_ref<Operand(const Operand&)> update) {
    const Expression& place = uncommented(commented_place);
    if (const auto* member = place.as<ast::Member>()) {
        update_place(cx, *place.operands[0], [&](const Operand& whole) {
            cx.at(place.location);
            return with_member(cx, whole, member->name, update(member_of(cx, whole, member->name)));
        });
    } else if (place.as<ast::Index>() != nullptr) {
        update_indexed(cx, place, update);
    } else {
        Variable& variable = assignable_root(cx, place);
        set_variable(cx, variable, update(Operand(variable.value)));
    }
}

} // namespace kiln::frontend
