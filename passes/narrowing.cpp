// Computes on integers in the narrowest type that holds their values, which gives more lanes.
//
//   (i64(a) + i64(b) + 1) >> 1, of bytes   =>   i64((u16(a) + u16(b) + 1) >> 1)
//
// Bounds start from constants and from the types that values are cast from. Each narrow result is
// cast back, and what only uses its narrow form leaves that cast as dead code.
#include "ir/folding.h"
#include "ir/rewriter.h"
#include "passes/passes.h"

#include <algorithm>
#include <cmath>

namespace kiln::passes {
namespace {

using namespace ir;

/// They are exact up to 2^53, and only those of a minimum or a maximum may be larger.
struct Bounds {
    double least;
    double greatest;

    bool holds(const Bounds& other) const {
        return least <= other.least && other.greatest <= greatest;
    }
};

Bounds bounds_of_type(ScalarType type) {
    return {identity_of(Combiner::Max, type).as_real(), identity_of(Combiner::Min, type).as_real()};
}

Bounds around(std::initializer_list<double> values) {
    return {std::min(values), std::max(values)};
}

/// Of the true result, which may not fit its type.
std::optional<Bounds> bounds_of_result(Op op, const Bounds& a, const Bounds& b) {
    constexpr double widest_shift = 15;
    const bool is_shift = b.least == b.greatest && b.least >= 0 && b.least <= widest_shift;
    const auto divided_by = [&](double least, double greatest) {
        return around({std::floor(a.least / least), std::floor(a.least / greatest),
                       std::floor(a.greatest / least), std::floor(a.greatest / greatest)});
    };
    switch (op) {
    case Op::Add: return Bounds{a.least + b.least, a.greatest + b.greatest};
    case Op::Sub: return Bounds{a.least - b.greatest, a.greatest - b.least};
    case Op::Mul:
        return around({a.least * b.least, a.least * b.greatest, a.greatest * b.least,
                       a.greatest * b.greatest});
    case Op::Neg: return Bounds{-a.greatest, -a.least};
    case Op::Abs: return Bounds{0, std::max(-a.least, a.greatest)};
    case Op::Min: return Bounds{std::min(a.least, b.least), std::min(a.greatest, b.greatest)};
    case Op::Max: return Bounds{std::max(a.least, b.least), std::max(a.greatest, b.greatest)};
    case Op::Select: return around({a.least, a.greatest, b.least, b.greatest});
    case Op::And: return b.least >= 0 ? std::optional(Bounds{0, b.greatest}) : std::nullopt;
    case Op::Mod: return b.least > 0 ? std::optional(Bounds{0, b.greatest - 1}) : std::nullopt;
    case Op::FloorDiv:
        return b.least > 0 ? std::optional(divided_by(b.least, b.greatest)) : std::nullopt;
    case Op::Shr:
        return is_shift ? std::optional(divided_by(std::exp2(b.least), std::exp2(b.least)))
                        : std::nullopt;
    case Op::Shl:
        return is_shift ? std::optional(
                              Bounds{a.least * std::exp2(b.least), a.greatest * std::exp2(b.least)})
                        : std::nullopt;
    default: return std::nullopt;
    }
}

/// Bytes lack vector multiplications and shifts. An unsigned type divides faster.
std::optional<ScalarType> type_holding(const Bounds& bounds, ScalarType original) {
    for (const ScalarType type : {ScalarType::U16, ScalarType::I16, ScalarType::I32})
        if (size_of(type) < size_of(original) && bounds_of_type(type).holds(bounds))
            return type;
    return std::nullopt;
}

class Narrower : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Values rewrite(const Node& node) override {
        const auto* apply = node.as<Apply>();
        if (apply == nullptr || !is_integer(node.operands.back().element()))
            return copy(node);
        return {apply->op == Op::Cast ? rewrite_cast(node) : rewrite_operation(apply->op, node)};
    }

    Value rewrite_cast(const Node& node) {
        const Value operand = mapped(node.operands[0]);
        const ScalarType type = node.result().element();
        const Value result = as(operand, type);
        if (is_integer(type) && bounds_of_type(type).holds(bounds_of(operand)))
            note(result, narrowest(operand), bounds_of(operand));
        return result;
    }

    Value rewrite_operation(Op op, const Node& node) {
        Values operands = mapped(node.operands);
        const auto numbers = std::span(operands).subspan(op == Op::Select ? 1 : 0);
        const ScalarType original = numbers[0].element();
        const Bounds a = bounds_of(numbers.front());
        const Bounds b = bounds_of(numbers.back());
        const bool compares = info(op).operands == Operands::Compared;
        const std::optional<Bounds> exact = compares ? Bounds{0, 1} : bounds_of_result(op, a, b);
        const bool may_wrap =
            op != Op::Min && op != Op::Max && !compares && exact &&
            (!bounds_of_type(original).holds(*exact) || !Bounds{-0x1p52, 0x1p52}.holds(*exact));
        if (!exact || may_wrap)
            return copy(node)[0];
        // Index arithmetic has no narrow operand, and stays as the algebra knows it.
        const bool has_narrow_operand = std::ranges::any_of(numbers, [&](const Value& number) {
            return size_of(narrowest(number).element()) < size_of(original);
        });
        const std::optional<ScalarType> type =
            has_narrow_operand ? type_holding(around({a.least, a.greatest, b.least, b.greatest,
                                                      exact->least, exact->greatest}),
                                              original)
                               : std::nullopt;
        for (Value& number : numbers)
            number = type ? as(number, *type) : number;
        Value narrow = (op == Op::FloorDiv || op == Op::Mod) && a.least >= 0
                           ? divide_unsigned(op, operands)
                           : builder().apply(op, operands);
        if (compares)
            return narrow;
        const Value result = builder().cast(narrow, original);
        note(result, narrow, *exact);
        return result;
    }

    /// Which needs no correction for signs.
    Value divide_unsigned(Op op, const Values& operands) {
        const ScalarType type = operands[0].element();
        const ScalarType taken = type == ScalarType::I32 ? ScalarType::U32 : type;
        Builder& b = builder();
        return b.cast(b.apply(op, {b.cast(operands[0], taken), b.cast(operands[1], taken)}), type);
    }

    void note(const Value& wide, const Value& narrow, const Bounds& bounds) {
        if (!wide.is_constant())
            known_.try_emplace(wide, narrow, bounds);
    }

    Value narrowest(const Value& value) const {
        const auto found = known_.find(value);
        return found != known_.end() ? found->second.first : value;
    }

    Value as(const Value& value, ScalarType type) { return builder().cast(narrowest(value), type); }

    Bounds bounds_of(const Value& value) const {
        if (value.is_constant())
            return {value.as_real(), value.as_real()};
        const auto found = known_.find(value);
        return found != known_.end() ? found->second.second : bounds_of_type(value.element());
    }

    ValueMap<std::pair<Value, Bounds>> known_;
};

} // namespace

void run_narrowing(Function& function, const Target& /*target*/) {
    rewrite_with<Narrower>(function.body);
}

} // namespace kiln::passes
