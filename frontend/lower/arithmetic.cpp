#include "frontend/lower/arithmetic.h"

#include "frontend/lower/arrays.h"
#include "frontend/lower/bounds.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/literal_arithmetic.h"
#include "frontend/lower/matmul.h"
#include "frontend/lower/operators/algebra.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

using ir::Op;

bool is_constant(const Operand& operand) {
    return operand.as<Scalar>() != nullptr && operand.as<Scalar>()->value.is_constant();
}

/// An integer that adapts is compared by its value, even where the other type cannot hold it.
ScalarType comparison_type(Context& cx, const Operands& operands) {
    const ScalarType type = common_type(cx, operands);
    const bool may_not_fit = std::ranges::any_of(operands, [&](const Operand& operand) {
        return adapts(operand) && (!is_constant(operand) || !fits(operand, type));
    });
    if (type == ScalarType::Bool || (may_not_fit && is_integer(type) && type != ScalarType::U64))
        return may_not_fit ? ScalarType::I64 : ScalarType::U8;
    return type;
}

ScalarType operand_type(Context& cx, Op op, const Operands& operands) {
    const ScalarType type = common_type(cx, operands);
    if (op == Op::Div)
        return is_float(type) ? type : ScalarType::F64;
    switch (info(op).operands) {
    case ir::Operands::Floats:
    case ir::Operands::Math: return float_type(cx, operands);
    case ir::Operands::Compared: return comparison_type(cx, operands);
    default: return type;
    }
}

Op for_bools(Op op) {
    switch (op) {
    case Op::Add:
    case Op::Max: return Op::Or;
    case Op::Mul:
    case Op::Min: return Op::And;
    default: return op;
    }
}

Operand apply_logic(Context& cx, Op op, const Operands& operands, std::string_view spelling) {
    for (const Operand& operand : operands)
        if (!operand.is_numeric() || element_type(operand) != ScalarType::Bool)
            cx.fail("not-a-condition",
                    quote(spelling) + " needs bools, but got " + cx.describe(operand),
                    "compare it, as in `x != 0`, or use `&`, `|` and `~` for bits");
    return apply(cx, op, operands, spelling);
}

} // namespace

ScalarType float_type(Context& cx, const Operands& operands) {
    return ir::promote(common_type(cx, operands), ScalarType::F32).value_or(ScalarType::F64);
}

Operand elementwise(Context& cx, const Operands& operands, ScalarType type, ScalarType result,
                    const std::function<Value(ir::Builder&, const Values&)>& function) {
    Operands converted;
    for (const Operand& operand : operands)
        converted.push_back(adapt(cx, operand, type));
    Operand mapped = map_elements(cx, std::move(converted), result, function);
    if (auto* scalar = std::get_if<Scalar>(&mapped.kind))
        scalar->adapts = result != ScalarType::Bool && std::ranges::all_of(operands, adapts);
    return mapped;
}

Operand apply(Context& cx, Op op, const Operands& operands, std::string_view name) {
    for (const Operand& operand : operands)
        require_numeric(cx, operand, "an operand of " + quote(name));
    if (const std::optional<Scalar> folded = fold_literals(cx, op, operands))
        return *folded;
    const ScalarType type = operand_type(cx, op, operands);
    if (type == ScalarType::Bool)
        op = for_bools(op);
    if (!accepts(op, type))
        cx.fail("bad-operand", quote(name) + " does not work on " + std::string(name_of(type)),
                name == "^" ? "`^` is exclusive or; write a power as `x ** 2`"
                            : "cast it, as in `i64(x)`");
    const bool compares = info(op).operands == ir::Operands::Compared;
    Operand result =
        elementwise(cx, operands, type, compares ? ScalarType::Bool : type,
                    [op](ir::Builder& builder, const Values& x) { return builder.apply(op, x); });
    if (operands.size() == 2) {
        auto* scalar = std::get_if<Scalar>(&result.kind);
        (scalar != nullptr ? scalar->bounds : std::get<Array>(result.kind).bounds) =
            result_bounds(cx.extents, op, element_type(result), any_element(operands[0]),
                          any_element(operands[1]));
    }
    return result;
}

Operand power(Context& cx, const Operand& base, const Operand& exponent) {
    require_numeric(cx, base, "the base");
    require_numeric(cx, exponent, "the exponent");
    const ScalarType type = common_type(cx, {base, exponent});
    const bool is_literal = is_constant(exponent) && adapts(exponent);
    const double literal = is_literal ? exponent.as<Scalar>()->value.as_real() : 0;
    if (!is_float(type)) {
        if (literal < 0)
            cx.fail("bad-operand", "an integer cannot be raised to a negative power",
                    "make the base a float, as in `2.0 ** -1`");
        if (literal == 2 && element_type(base) == type && !adapts(base))
            return elementwise(cx, {base}, type, type, [](ir::Builder& builder, const Values& x) {
                return builder.apply(Op::Mul, {x[0], x[0]});
            });
        return apply(cx, Op::IntPow, {base, exponent}, "**");
    }
    if (literal != 2 && literal != 0.5 && literal != -1)
        return apply(cx, Op::Pow, {base, exponent}, "**");
    return elementwise(cx, {base}, type, type, [literal, type](ir::Builder& b, const Values& x) {
        if (literal == 0.5)
            return b.apply(Op::Sqrt, x);
        return literal == 2 ? b.apply(Op::Mul, {x[0], x[0]})
                            : b.apply(Op::Div, {Value::number(type, 1), x[0]});
    });
}

Operand apply_operator(Context& cx, std::string_view spelling, const Operands& operands) {
    static const std::map<std::string_view, Op> plain = {
        {"+", Op::Add},  {"-", Op::Sub}, {"*", Op::Mul}, {"/", Op::Div}, {"%", Op::Mod},
        {"&", Op::And},  {"|", Op::Or},  {"^", Op::Xor}, {"~", Op::Not}, {"<<", Op::Shl},
        {">>", Op::Shr}, {"==", Op::Eq}, {"!=", Op::Ne}, {"<", Op::Lt},  {"<=", Op::Le}};
    static const std::map<std::string_view, Op> logical = {
        {"and", Op::And}, {"or", Op::Or}, {"!", Op::Not}};
    if (std::ranges::any_of(operands, &Operand::as<LinearOperator>))
        return linear::lower_arithmetic(cx, spelling, operands);
    if (operands.size() == 1 && spelling == "+") {
        require_numeric(cx, operands[0], "the operand of `+`");
        return operands[0];
    }
    if (operands.size() == 1 && spelling == "-")
        return apply(cx, Op::Neg, operands, spelling);
    if (spelling == ">" || spelling == ">=")
        return apply(cx, spelling == ">" ? Op::Lt : Op::Le, {operands[1], operands[0]}, spelling);
    if (spelling == "**")
        return power(cx, operands[0], operands[1]);
    if (logical.contains(spelling))
        return apply_logic(cx, logical.at(spelling), operands, spelling);
    if (spelling == "@")
        return matmul(cx, operands[0], operands[1]);
    return apply(cx, plain.at(spelling), operands, spelling);
}

} // namespace kiln::frontend
