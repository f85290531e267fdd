#include "passes/vectorize/vectorizer.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <cmath>

namespace kiln::passes {
namespace {

using namespace ir;

Values vectors_like(const Values& scalars) {
    Values vectors;
    for (const Value& scalar : scalars)
        vectors.emplace_back(Type::vector(scalar.element()), scalar.name());
    return vectors;
}

} // namespace

Values Vectorizer::rewrite(const Node& node) {
    if (node.is<Walk>() && node.as<Walk>()->spread == Spread::Lanes)
        return vectorize_walk(node);
    if (node.pair_terms() != nullptr)
        return vectorize_pairs(node);
    if (node.is<Prefetch>())
        return vectorize_prefetch(node);
    if (!live_)
        return copy(node);
    if (node.is<Binned>())
        return {builder().make(Binned{}, widen(mapped(node.operands)),
                               Type::vector(node.result().element()))};
    if (node.is<Apply>())
        return vectorize_apply(node);
    if (node.is<Load>() || node.is<Store>())
        return vectorize_access(node);
    if (node.is<If>())
        return mapped(node.operands[0]).is_vector() ? mask_branch(node) : keep_branch(node);
    if (node.is<Loop>())
        return vectorize_loop(node);
    if (node.is<Walk>())
        return builder().walk(*node.as<Walk>(), [&](const Value& position) {
            return widen(inline_region(node.body(), {&position, 1}));
        });
    return copy(node);
}

Value Vectorizer::widen(const Value& value) {
    return value.is_vector() ? value
                             : builder().make(Splat{}, {value}, Type::vector(value.element()));
}

Values Vectorizer::widen(Values values) {
    for (Value& value : values)
        value = widen(value);
    return values;
}

/// The region takes `parameters`, and `arguments` makes vectors of them where they are not.
Region Vectorizer::vectorize_body(const Region& body, const Values& parameters,
                                  llvm::function_ref<Values()> arguments) {
    builder().open(parameters);
    const llvm::SaveAndRestore live(
        live_, builder().make(LiveLanes{}, {}, Type::vector(ScalarType::Bool)));
    const llvm::SaveAndRestore mask(mask_, live_);
    return builder().close(widen(inline_region(body, arguments())));
}

Values Vectorizer::vectorize_walk(const Node& node) {
    const Value position = node.body().parameters[0].twin();
    Accesses accesses(*this, algebra_, node, position);
    const llvm::SaveAndRestore in_walk(accesses_, &accesses);
    Node result{node.kind, {}, {}, node.results, node.location};
    result.regions.push_back(vectorize_body(node.body(), {position}, [&] {
        const Value positions =
            builder().make(Positions{}, {position}, Type::vector(ScalarType::I64));
        lowest_lane_[positions] = position;
        return Values{positions};
    }));
    result.as<Walk>()->lanes = result.as<Walk>()->vectors = 1;
    return builder().append(std::move(result));
}

Values Vectorizer::vectorize_pairs(const Node& node) {
    const Values operands = mapped(node.operands);
    const llvm::SaveAndRestore<Accesses*> in_pairs(accesses_, nullptr);
    Node result{node.kind,
                node.is<LanePairs>() ? widen(operands) : operands,
                {},
                vectors_like(node.results),
                node.location};
    Values parameters = vectors_like(node.body().parameters);
    result.regions.push_back(vectorize_body(node.body(), parameters, [&] { return parameters; }));
    return builder().append(std::move(result));
}

Values Vectorizer::vectorize_apply(const Node& node) {
    Values operands = mapped(node.operands);
    if (std::ranges::none_of(operands, &Value::is_vector))
        return copy(node);
    if (operands.size() == 1) {
        const Value result = copy(node)[0];
        if (node.as<Apply>()->op == Op::Cast && is_integer(operands[0].element()) &&
            size_of(operands[0].element()) < size_of(result.element()))
            narrow_forms_[result] = operands[0];
        return {result};
    }
    const Apply& apply = *node.as<Apply>();
    const Value lowest = apply.op == Op::Add ? lowest_of_sum(operands) : Value();
    for (std::size_t i = apply.op == Op::Select ? 1 : 0; i < operands.size(); ++i)
        operands[i] = widen(operands[i]);
    const llvm::SaveAndRestore relaxed(builder().relaxed, apply.relaxed);
    const Value result = builder().apply(apply.op, operands);
    if (lowest)
        lowest_lane_[result] = lowest;
    return {result};
}

/// Only a small constant is sure not to wrap.
Value Vectorizer::lowest_of_sum(const Values& operands) {
    constexpr double max_offset = 1 << 20;
    const auto known = lowest_lane_.find(operands[0]);
    if (known == lowest_lane_.end() || !operands[1].is_constant() ||
        std::abs(operands[1].as_real()) > max_offset)
        return {};
    return builder().apply(Op::Add, {known->second, operands[1]});
}

Values Vectorizer::vectorize_access(const Node& node) {
    Values operands = mapped(node.operands);
    if (node.is<Load>() && !operands[1].is_vector())
        return copy(node);
    const Value mask = mask_ != live_ ? mask_ : Value();
    Accesses::Pattern pattern =
        accesses_ != nullptr ? accesses_->pattern_of(node, mask) : Accesses::Pattern();
    if (pattern.access == Access::Gather)
        pattern = {Access::Gather,
                   narrow_forms_.contains(operands[1]) ? narrow_forms_[operands[1]]
                                                       : widen(operands[1]),
                   {mask_}};
    operands[1] = pattern.position;
    if (node.is<Load>())
        return {builder().make(Load{pattern.access}, join(operands, pattern.more),
                               Type::vector(node.result().element()))};
    operands[2] = widen(operands[2]);
    builder().make(Store{pattern.access}, join(operands, pattern.more));
    return {};
}

/// One per vector is worth its cost, and one per element is not.
Values Vectorizer::vectorize_prefetch(const Node& node) {
    if (accesses_ != nullptr)
        if (const Accesses::Pattern pattern = accesses_->pattern_of(node, {});
            pattern.access == Access::Contiguous)
            builder().make(Prefetch{}, {mapped(node.operands[0]), pattern.position});
    return {};
}

} // namespace kiln::passes
