#include "frontend/lower/expressions.h"

#include "frontend/lower/access.h"
#include "frontend/lower/arithmetic.h"
#include "frontend/lower/arrays.h"
#include "frontend/lower/calls.h"
#include "frontend/lower/control.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/hints.h"
#include "frontend/lower/indexing.h"
#include "frontend/lower/literal_arithmetic.h"
#include "frontend/lower/literals.h"
#include "frontend/lower/names.h"
#include "frontend/lower/shapes.h"
#include "frontend/lower/surveying.h"
#include "frontend/syntax/ast_printer.h"

namespace kiln::frontend {
namespace {

using ast::Expression;

Operands lower_operands(Context& cx, const Expression& expression) {
    Operands operands;
    for (const ast::Expr& operand : expression.operands)
        operands.push_back(lower_expression(cx, *operand));
    cx.at(expression.location);
    return operands;
}

Operand lower_logic(Context& cx, const Expression& expression, const std::string& spelling) {
    const Operand left = lower_expression(cx, *expression.operands[0]);
    Operand right;
    const auto lower_right = [&] {
        right = lower_expression(cx, *expression.operands[1]);
        cx.at(expression.location);
        return apply_operator(cx, spelling, {left, right});
    };
    const auto* scalar = left.as<Scalar>();
    if (scalar == nullptr || scalar->value.element() != ScalarType::Bool)
        return lower_right();
    const auto decided = [&] {
        return broadcast(cx, typed(Value::boolean(spelling == "or")), shape_of(right));
    };
    const Value undecided =
        spelling == "and" ? scalar->value : cx.builder.apply(ir::Op::Not, {scalar->value});
    return branch(cx, undecided, lower_right, decided);
}

Operand lower_conditional(Context& cx, const Expression& expression) {
    const Value condition = to_condition(cx, lower_expression(cx, *expression.operands[0]));
    cx.at(expression.location);
    return branch(
        cx, condition, [&] { return lower_expression(cx, *expression.operands[1]); },
        [&] { return lower_expression(cx, *expression.operands[2]); });
}

void reject_division_comment(Context& cx, const Expression& expression) {
    const Expression& comment = *expression.as<ast::Commented>()->comment;
    bool reads_as_divisor = true;
    for_each_subexpression(comment, [&](const Expression& part) {
        const auto* name = part.as<ast::Reference>();
        const auto* call = part.as<ast::Call>();
        if ((name != nullptr && !names_a_value(cx, name->name)) ||
            (call != nullptr && !names_a_function(cx, call->callee)) ||
            part.as<ast::Text>() != nullptr || part.as<ast::Boolean>() != nullptr ||
            part.as<ast::ArrayLiteral>() != nullptr || part.as<ast::RecordLiteral>() != nullptr ||
            part.as<ast::Slice>() != nullptr || part.as<ast::Ellipsis>() != nullptr ||
            part.as<ast::Lambda>() != nullptr)
            reads_as_divisor = false;
    });
    if (reads_as_divisor)
        cx.fail("comment-division", "`//` starts a comment, but this one reads as a division",
                "write `div(" + to_text(*expression.operands[0]) + ", " + to_text(comment) +
                    ")`, or reword the comment");
}

[[noreturn]] void fail_not_writable(Context& cx, const Variable& variable) {
    const std::string name = quote(variable.name);
    if (variable.is_slot)
        cx.fail("not-assignable", "the slot " + name + " can only be changed by assigning to it",
                "write the update in the body, as in `" + variable.name + " += e`");
    switch (variable.kind) {
    case Variable::Kind::Mutable:
        cx.fail("outer-write",
                "a flow body cannot assign to " + name + ", which is declared outside it",
                "to accumulate a value, declare a slot in a `reduce`: `total[f64]`");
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
        cx.fail("undeclared-slot", message,
                "a slot is declared in a `reduce`, with its type: `" + name + "[f64]`");
    if (is_whole && !is_top_level_variable(cx.frame->file, name) && suggest_value(cx, name).empty())
        cx.fail("unknown-name", message,
                "declare it: `const " + name + " = ..`, or `var " + name + " = ..` if it changes");
}

} // namespace

Operand lower_expression(Context& cx, const Expression& expression) {
    cx.at(expression.location);
    const auto deeper = cx.descend();
    Operand result = std::visit(
        ir::Match{
            [](const ast::Integer& number) -> Operand { return integer_literal(number.value); },
            [](const ast::Real& number) -> Operand {
                return Scalar{Value::real(ScalarType::F64, number.value), true, {}};
            },
            [](const ast::Boolean& truth) -> Operand { return typed(Value::boolean(truth.value)); },
            [&](const ast::Text&) -> Operand {
                cx.fail("misplaced-text",
                        "text can only be printed, or be the message of `require`",
                        "a field is written `pts.x`, and a type or a mode has no quotes");
            },
            [&](const ast::Reference& reference) { return look_up(cx, reference.name); },
            [&](const ast::Operator& op) {
                if (op.spelling == "and" || op.spelling == "or")
                    return lower_logic(cx, expression, op.spelling);
                return apply_operator(cx, op.spelling, lower_operands(cx, expression));
            },
            [&](const ast::Conditional&) { return lower_conditional(cx, expression); },
            [&](const ast::Call&) { return lower_call(cx, expression); },
            [&](const ast::Member& member) {
                return member_of(cx, lower_operands(cx, expression)[0], member.name);
            },
            [&](const ast::Index&) { return lower_index(cx, expression); },
            [&](const ast::Slice&) -> Operand {
                cx.fail("not-an-integer", "an index must be an integer here, not a slice");
            },
            [&](const ast::Ellipsis&) -> Operand {
                cx.fail("misplaced-ellipsis",
                        "`...` can only stand in an index, or first in a shape");
            },
            [&](const ast::ArrayLiteral&) { return list_of(cx, lower_operands(cx, expression)); },
            [&](const ast::RecordLiteral&) -> Operand {
                cx.fail("untyped-record", "nothing says which shape this record has",
                        "give it a type, as in `const p: Pt = { x: 0.0 }`");
            },
            [&](const ast::Lambda&) -> Operand {
                cx.fail("misplaced-fn", "a fn with no name can only be an argument of `matfree`");
            },
            [&](const ast::Commented&) {
                reject_division_comment(cx, expression);
                return lower_expression(cx, *expression.operands[0]);
            },
        },
        expression.kind);
    cx.at(uncommented(expression).location);
    note_value(cx, result);
    return result;
}

Operand lower_as(Context& cx, const Expression& expression, const Type& type,
                 const std::string& what) {
    const Expression& literal = uncommented(expression);
    const auto* record = std::get_if<ir::RecordPtr>(&type.element);
    if (record != nullptr && literal.as<ast::RecordLiteral>() != nullptr)
        return convert(cx, lower_record(cx, literal, *record), type, what);
    if (record != nullptr && literal.as<ast::ArrayLiteral>() != nullptr) {
        cx.at(literal.location);
        return convert(cx, lower_rows(cx, literal.operands, *record), type, what);
    }
    return convert(cx, lower_expression(cx, expression), type, what);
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
