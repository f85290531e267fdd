#include "frontend/lower/expressions.h"

#include "frontend/lower/access.h"
#include "frontend/lower/arithmetic.h"
#include "frontend/lower/calls.h"
#include "frontend/lower/control.h"
#include "frontend/lower/conversion.h"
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

Operand lower_for(Context& cx, const Expression& expression, const ir::RecordPtr& record) {
    const Expression& literal = uncommented(expression);
    if (record != nullptr && literal.as<ast::RecordLiteral>() != nullptr)
        return lower_record(cx, literal, record);
    if (record != nullptr && literal.as<ast::ArrayLiteral>() != nullptr) {
        cx.at(literal.location);
        return lower_rows(cx, literal.operands, record);
    }
    return lower_expression(cx, expression);
}

Operand lower_as(Context& cx, const Expression& expression, const Type& type,
                 const std::string& what) {
    return convert(cx, lower_for(cx, expression, record_or_null(type.element)), type, what);
}

} // namespace kiln::frontend
