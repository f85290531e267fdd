// The table of scalar operations. None of them can fail or trap, so any may be speculated.
#pragma once

#include "ir/scalar_type.h"

namespace kiln::ir {

// The name is also that of the function in runtime/primitives. The cost is in cycles per vector.
// Quotient divides a position by an extent, and only where neither is negative and the extent is
// not 0.
// clang-format off
#define KILN_OPERATIONS(X)                             \
    /* op       name         arity operands  cost */   \
    X(Add,      add,         2,    Numbers,  0.5)      \
    X(Sub,      subtract,    2,    Numbers,  0.5)      \
    X(Mul,      multiply,    2,    Numbers,  0.5)      \
    X(Div,      divide,      2,    Floats,   5)        \
    X(FloorDiv, floor_div,   2,    Numbers,  40)       \
    X(Mod,      floor_mod,   2,    Numbers,  40)       \
    X(Quotient, quotient,    2,    Integers, 30)       \
    X(IntPow,   int_pow,     2,    Integers, 20)       \
    X(Neg,      negate,      1,    Numbers,  0.5)      \
    X(Abs,      abs,         1,    Numbers,  0.5)      \
    X(Min,      min,         2,    Numbers,  1.5)      \
    X(Max,      max,         2,    Numbers,  1.5)      \
    X(Sqrt,     sqrt,        1,    Floats,   9)        \
    X(Floor,    floor,       1,    Floats,   1)        \
    X(Ceil,     ceil,        1,    Floats,   1)        \
    X(Round,    round,       1,    Floats,   1)        \
    X(Trunc,    trunc,       1,    Floats,   1)        \
    X(Fma,      fma,         3,    Floats,   0.5)      \
    X(And,      bit_and,     2,    Bits,     0.5)      \
    X(Or,       bit_or,      2,    Bits,     0.5)      \
    X(Xor,      bit_xor,     2,    Bits,     0.5)      \
    X(Not,      bit_not,     1,    Bits,     0.5)      \
    X(Shl,      shift_left,  2,    Integers, 1)        \
    X(Shr,      shift_right, 2,    Integers, 1)        \
    X(Eq,       equal,       2,    Compared, 0.5)      \
    X(Ne,       not_equal,   2,    Compared, 0.5)      \
    X(Lt,       less,        2,    Compared, 0.5)      \
    X(Le,       less_equal,  2,    Compared, 0.5)      \
    X(Select,   select,      3,    Special,  0.5)      \
    X(Cast,     convert,     1,    Special,  1)        \
    X(Cbrt,     cbrt,        1,    Math,     40)       \
    X(Exp,      exp,         1,    Math,     12)       \
    X(Exp2,     exp2,        1,    Math,     12)       \
    X(Expm1,    expm1,       1,    Math,     35)       \
    X(Log,      log,         1,    Math,     25)       \
    X(Log2,     log2,        1,    Math,     25)       \
    X(Log10,    log10,       1,    Math,     25)       \
    X(Log1p,    log1p,       1,    Math,     25)       \
    X(Sin,      sin,         1,    Math,     25)       \
    X(Cos,      cos,         1,    Math,     25)       \
    X(Tan,      tan,         1,    Math,     40)       \
    X(Asin,     asin,        1,    Math,     35)       \
    X(Acos,     acos,        1,    Math,     35)       \
    X(Atan,     atan,        1,    Math,     50)       \
    X(Sinh,     sinh,        1,    Math,     50)       \
    X(Cosh,     cosh,        1,    Math,     50)       \
    X(Tanh,     tanh,        1,    Math,     60)       \
    X(Erf,      erf,         1,    Math,     70)       \
    X(Erfc,     erfc,        1,    Math,     90)       \
    X(Pow,      pow,         2,    Math,     80)       \
    X(Atan2,    atan2,       2,    Math,     60)       \
    X(Hypot,    hypot,       2,    Math,     40)
// clang-format on

enum class Op : std::uint8_t {
#define KILN_ENUMERATOR(op, name, arity, operands, cost) op,
    KILN_OPERATIONS(KILN_ENUMERATOR)
#undef KILN_ENUMERATOR
};

/// Operands have one type, which is also that of the result unless noted.
enum class Operands : std::uint8_t {
    Numbers,
    Floats,
    Integers,
    Bits,     // integers or bools
    Compared, // numbers; the result is a bool
    Math,     // floats; not correctly rounded, and `fastmath` may make it less accurate
    Special,
};

struct OpInfo {
    Op op;
    std::string_view name;
    int arity;
    Operands operands;
    double cost;
};

inline constexpr OpInfo operations[] = {
#define KILN_ROW(op, name, arity, operands, cost) {Op::op, #name, arity, Operands::operands, cost},
    KILN_OPERATIONS(KILN_ROW)
#undef KILN_ROW
};

constexpr const OpInfo& info(Op op) {
    return operations[static_cast<std::size_t>(op)];
}

/// Whether it is a call into the runtime, and not inline code from runtime/primitives.
constexpr bool is_math_call(Op op, ScalarType type) {
    const bool is_inline = op == Op::Exp || op == Op::Log || op == Op::Sin || op == Op::Cos ||
                           (op == Op::Tanh && type == ScalarType::F32);
    return info(op).operands == Operands::Math && !is_inline;
}

inline bool accepts(Op op, ScalarType type) {
    switch (info(op).operands) {
    case Operands::Numbers:
    case Operands::Compared: return type != ScalarType::Bool;
    case Operands::Floats:
    case Operands::Math: return is_float(type);
    case Operands::Integers: return is_integer(type);
    case Operands::Bits: return !is_float(type);
    case Operands::Special: return true;
    }
    return false;
}

/// How a fold combines its terms. ArgMin and ArgMax give a position in C order.
enum class Combiner : std::uint8_t { Sum, Product, Min, Max, ArgMin, ArgMax };

/// Also the name of the type in runtime/primitives.
constexpr std::string_view name_of(Combiner combiner) {
    constexpr std::string_view names[] = {"Sum", "Product", "Min", "Max", "ArgMin", "ArgMax"};
    return names[static_cast<std::size_t>(combiner)];
}

/// The operation that joins two partial results.
constexpr Op operation_of(Combiner combiner, ScalarType type) {
    const bool grows = combiner == Combiner::Sum || combiner == Combiner::Max;
    if (type == ScalarType::Bool)
        return grows ? Op::Or : Op::And;
    if (combiner == Combiner::Sum || combiner == Combiner::Product)
        return grows ? Op::Add : Op::Mul;
    return grows ? Op::Max : Op::Min;
}

constexpr bool depends_on_order(Combiner combiner, ScalarType type) {
    return (combiner == Combiner::Sum || combiner == Combiner::Product) &&
           (type == ScalarType::F32 || type == ScalarType::F64);
}

constexpr bool gives_position(Combiner combiner) {
    return combiner == Combiner::ArgMin || combiner == Combiner::ArgMax;
}

} // namespace kiln::ir
