// Turns every permission into explicit orders and operations, which all later passes keep.
//
//   a fold of integers, a min, a max   =>   order Any
//   x ** 3                             =>   products that keep their rounding errors
//   in fastmath: a sum or a product    =>   order Blocked
//                a * b + c             =>   fma(a, b, c)
//                x[i] / s              =>   x[i] * (1 / s)
//
// Contraction looks no further than one sweep, which is one expression or one flow body.
#include "ir/rewriter.h"
#include "ir/traversal.h"
#include "passes/passes.h"

#include <llvm/Support/SaveAndRestore.h>

#include <cmath>

namespace kiln::passes {
namespace {

using namespace ir;

bool depends_on_order(const Node& sweep) {
    const std::vector<Fold>& folds = sweep.as<Sweep>()->folds;
    for (std::size_t i = 0; i < folds.size(); ++i)
        if (ir::depends_on_order(folds[i].combiner, sweep.results[i].element()))
            return true;
    return false;
}

bool is_small_whole_number(const Value& exponent) {
    constexpr double greatest = 12;
    const double number = exponent.is_constant() ? exponent.as_real() : 0;
    return number >= 3 && number <= greatest && number == std::trunc(number);
}

/// Within 1 ULP, since only the last step rounds what has not been kept in `low`.
Value power(Builder& b, const Value& x, std::int64_t exponent) {
    const Value zero = Value::number(x.element(), 0);
    const Value size = b.apply(Op::Abs, {x});
    Value high = size;
    Value low;
    for (std::int64_t step = 2; step < exponent; ++step) {
        const Value product = b.apply(Op::Mul, {high, size});
        const Value lost = b.apply(Op::Fma, {high, size, b.apply(Op::Neg, {product})});
        low = low ? b.apply(Op::Fma, {low, size, lost}) : lost;
        high = product;
    }
    // An overflow leaves `low` an infinity of either sign, or no number.
    const Value mended =
        b.apply(Op::Abs, {b.apply(Op::Fma, {high, size, b.apply(Op::Mul, {low, size})})});
    Value result =
        b.select(b.apply(Op::Eq, {mended, mended}), mended, b.apply(Op::Mul, {high, size}));
    if (exponent % 2 == 0)
        return result;
    return b.select(b.apply(Op::Lt, {x, zero}), b.apply(Op::Neg, {result}),
                    b.select(b.apply(Op::Eq, {x, zero}), x, result));
}

class Resolver : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Values rewrite(const Node& node) override {
        if (node.is<Sweep>())
            return resolve_sweep(node);
        const auto* apply = node.as<Apply>();
        if (apply != nullptr && apply->op == Op::Pow && is_small_whole_number(node.operands[1]))
            return {power(builder(), mapped(node.operands[0]),
                          std::lround(node.operands[1].as_real()))};
        if (apply != nullptr && apply->relaxed && info(apply->op).operands != Operands::Math)
            return {relax(apply->op, node)};
        return copy(node);
    }

    Values resolve_sweep(const Node& node) {
        Sweep sweep = *node.as<Sweep>();
        sweep.order = !depends_on_order(node) ? Order::Any
                      : sweep.relaxed         ? Order::Blocked
                                              : sweep.order;
        sweep.relaxed = false;
        const Values outside = free_values(node);
        const llvm::SaveAndRestore<std::optional<ValueSet>> in_sweep(
            invariants_, ValueSet(outside.begin(), outside.end()));
        return builder().sweep(sweep, rewrite_region(node.body()));
    }

    Value relax(Op op, const Node& node) {
        const Values x = mapped(node.operands);
        const auto negated = [&](const Value& value) { return builder().apply(Op::Neg, {value}); };
        if (op == Op::Mul)
            return multiply(x[0], x[1]);
        if (op == Op::Div && invariants_ &&
            (x[1].is_constant() || invariants_->contains(node.operands[1])))
            return multiply(x[0],
                            builder().apply(Op::Div, {Value::number(x[1].element(), 1), x[1]}));
        if (op != Op::Add && op != Op::Sub)
            return builder().apply(op, x);
        if (const auto left = factors_.find(x[0]); left != factors_.end())
            return builder().apply(
                Op::Fma, {left->second[0], left->second[1], op == Op::Add ? x[1] : negated(x[1])});
        if (const auto right = factors_.find(x[1]); right != factors_.end())
            return builder().apply(Op::Fma,
                                   {op == Op::Add ? right->second[0] : negated(right->second[0]),
                                    right->second[1], x[0]});
        return builder().apply(op, x);
    }

    Value multiply(const Value& a, const Value& b) {
        Value product = builder().apply(Op::Mul, {a, b});
        if (product != a && product != b && !product.is_constant())
            factors_[product] = {a, b};
        return product;
    }

    ValueMap<Values> factors_;
    std::optional<ValueSet> invariants_;
};

} // namespace

void run_contracts(Function& function, const Target& /*target*/) {
    rewrite_with<Resolver>(function.body);
}

} // namespace kiln::passes
