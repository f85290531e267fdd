#include "frontend/lower/folds.h"

#include "frontend/lower/arrays.h"
#include "frontend/lower/shapes.h"
#include "ir/best_term.h"
#include "ir/folding.h"

namespace kiln::frontend {
namespace {

using ir::Combiner;
using ir::Op;

/// One leaf of NumPy's tree, which is all that a small array needs.
Value pairwise_sum(ir::Builder& builder, std::span<const Value> items, Value total) {
    constexpr std::size_t lanes = rt::pairwise_lanes;
    const std::size_t grouped = items.size() / lanes * lanes;
    if (grouped > 0) {
        Values sums(items.begin(), items.begin() + lanes);
        for (std::size_t i = lanes; i < grouped; ++i)
            sums[i % lanes] = builder.apply(Op::Add, {sums[i % lanes], items[i]});
        for (std::size_t width = lanes / 2; width > 0; width /= 2)
            for (std::size_t i = 0; i < width; ++i)
                sums[i] = builder.apply(Op::Add, {sums[2 * i], sums[2 * i + 1]});
        total = sums[0];
    }
    for (const Value& item : items.subspan(grouped))
        total = builder.apply(Op::Add, {total, item});
    return total;
}

/// One block of Order::Blocked.
Value blocked_sum(ir::Builder& builder, const Values& items, const Value& identity) {
    Values sums(rt::blocked_lanes, identity);
    for (std::size_t i = 0; i < items.size(); ++i)
        sums[i % sums.size()] = builder.apply(Op::Add, {sums[i % sums.size()], items[i]});
    for (std::size_t width = sums.size() / 2; width > 0; width /= 2)
        for (std::size_t i = 0; i < width; ++i)
            sums[i] = builder.apply(Op::Add, {sums[i], sums[i + width]});
    return sums[0];
}

Value best_position(ir::Builder& builder, Combiner combiner, const Values& items) {
    Value position = Value::index(0);
    Value best = items.empty() ? Value() : items[0];
    for (std::int64_t i = 1; i < std::ssize(items); ++i)
        keep_best(builder, combiner, best, position, items[i], Value::index(i));
    return position;
}

} // namespace

Value fold(ir::Builder& builder, const Nest& nest, const ir::Shape& domain, ScalarType type,
           Combiner combiner, ir::Order order, Term term) {
    if (!nest.is_unrolled && !domain.empty())
        return builder.sweep({domain, {{combiner, 0}}, order, builder.relaxed, {nest.origin}},
                             [&](const Values& indices) { return Values{term(indices)}; })[0];
    Values items;
    for (std::size_t i = 0; i < static_size(domain); ++i)
        items.push_back(term(indices_at(domain, i)));
    if (gives_position(combiner))
        return best_position(builder, combiner, items);
    Value result = ir::identity_of(combiner, type);
    if (order == ir::Order::Pairwise)
        return pairwise_sum(builder, items, result);
    if (order == ir::Order::Blocked)
        return blocked_sum(builder, items, result);
    for (const Value& item : items)
        result = builder.apply(operation_of(combiner, type), {result, item});
    return result;
}

Values in_order(ir::Builder& builder, const Nest& nest, const std::string& why,
                const ir::Shape& domain, const Values& starts,
                llvm::function_ref<Values(const Values&, const Values&)> step) {
    if (domain.empty())
        return step({}, starts);
    const auto inner = [&](const Value& index, const Values& carried) {
        return in_order(builder, nest, why, drop(domain, 1), carried,
                        [&](const Values& rest, const Values& values) {
                            return step(ir::join({index}, rest), values);
                        });
    };
    if (nest.is_unrolled) {
        Values carried = starts;
        for (std::int64_t i = 0; i < domain[0].constant(); ++i)
            carried = inner(Value::index(i), carried);
        return carried;
    }
    const Value end = builder.extent(domain[0]);
    const Value counter(ir::Type::scalar(ScalarType::I64));
    const Values carried = ir::twins(starts);
    builder.open(ir::join({counter}, carried));
    ir::Region body = builder.close(inner(counter, carried));
    return builder.loop({false, {nest.origin}, {why, {}}}, Value::index(0), end, starts,
                        std::move(body));
}

Value chain(ir::Builder& builder, const Nest& nest, const ir::Shape& domain, Op op,
            const Value& start, Term term) {
    return in_order(builder, nest, "its terms combine in index order", domain, {start},
                    [&](const Values& indices, const Values& total) {
                        return Values{builder.apply(op, {total[0], term(indices)})};
                    })[0];
}

Operand computed_now(Context& cx, const Nest& nest, const Array& array) {
    if (array.shape.empty())
        return Scalar{element_at(cx.builder, array, {}), false, array.bounds};
    if (cx.extents.varies(array.shape))
        return array;
    Array result = nest.is_unrolled ? *as_variable(cx, array).as<Array>()
                                    : stored_array(store(cx, array, nest.origin.op));
    result.bounds = array.bounds;
    return result;
}

} // namespace kiln::frontend
