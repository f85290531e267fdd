#include "frontend/lower/literal_arithmetic.h"

#include <llvm/ADT/APInt.h>

namespace kiln::frontend {
namespace {

using ir::Op;
using llvm::APInt;

/// Holds the product of any two literals.
constexpr unsigned width = 192;

bool is_representable(const APInt& number) {
    return number.isSignedIntN(64) || number.isIntN(64);
}

APInt floor_div(const APInt& a, const APInt& b) {
    return b.isZero() ? b : llvm::APIntOps::RoundingSDiv(a, b, APInt::Rounding::DOWN);
}

/// Stops early with a number that is not representable.
APInt power(const APInt& base, const APInt& exponent) {
    // Past this, only the parity of the exponent can matter.
    constexpr std::uint64_t enough = 66;
    const std::uint64_t count =
        exponent.ult(enough) ? exponent.getZExtValue() : enough + (exponent[0] ? 1 : 0);
    APInt result(width, 1);
    for (std::uint64_t i = 0; i < count && is_representable(result); ++i)
        result *= base;
    return result;
}

std::optional<APInt> evaluate(Op op, const APInt& a, const APInt& b) {
    const auto shift = static_cast<unsigned>(b.getLimitedValue(width / 2));
    switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Neg: return -a;
    case Op::Abs: return a.abs();
    case Op::Min: return llvm::APIntOps::smin(a, b);
    case Op::Max: return llvm::APIntOps::smax(a, b);
    case Op::FloorDiv: return floor_div(a, b);
    case Op::Mod: return b.isZero() ? b : a - floor_div(a, b) * b;
    case Op::IntPow: return power(a, b);
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Not: return ~a;
    case Op::Shl: return a.shl(shift);
    case Op::Shr: return a.ashr(shift);
    default: return std::nullopt;
    }
}

} // namespace

Scalar integer_literal(std::uint64_t value) {
    const auto bits = static_cast<std::int64_t>(value);
    return {Value::integer(bits < 0 ? ScalarType::U64 : ScalarType::I64, bits), true, {}};
}

std::optional<Scalar> fold_literals(Context& cx, Op op, const Operands& operands) {
    std::vector<APInt> numbers;
    for (const Operand& operand : operands) {
        const auto* scalar = operand.as<Scalar>();
        if (scalar == nullptr || !scalar->adapts || !scalar->value.is_constant() ||
            !is_integer(scalar->value.element()))
            return std::nullopt;
        numbers.emplace_back(width, static_cast<std::uint64_t>(scalar->value.as_integer()),
                             is_signed(scalar->value.element()));
    }
    const std::optional<APInt> result = evaluate(op, numbers.front(), numbers.back());
    if (!result)
        return std::nullopt;
    if (!is_representable(*result))
        cx.fail("literal-range", "this constant does not fit in 64 bits",
                "write `2.0` for a float, or give an operand a type to make it wrap");
    return result->isNegative() ? Scalar{Value::index(result->getSExtValue()), true, {}}
                                : integer_literal(result->getZExtValue());
}

} // namespace kiln::frontend
