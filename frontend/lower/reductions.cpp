#include "frontend/lower/reductions.h"

#include "frontend/lower/arrays.h"
#include "frontend/lower/conversion.h"
#include "ir/folding.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace kiln::frontend {
namespace {

using ir::Combiner;
using ir::Op;

const std::map<std::string_view, Combiner> combiners = {
    {"sum", Combiner::Sum},       {"mean", Combiner::Sum},      {"prod", Combiner::Product},
    {"min", Combiner::Min},       {"max", Combiner::Max},       {"any", Combiner::Max},
    {"argmin", Combiner::ArgMin}, {"argmax", Combiner::ArgMax}, {"all", Combiner::Min}};

ScalarType term_type(std::string_view name, ScalarType element) {
    if (name == "any" || name == "all")
        return ScalarType::Bool;
    if (is_float(element) || (name != "sum" && name != "prod" && name != "mean"))
        return element;
    if (name == "mean")
        return ScalarType::F64;
    return is_unsigned(element) ? ScalarType::U64 : ScalarType::I64;
}

void require_elements(Context& cx, std::string_view name, const ir::Shape& shape) {
    const ir::Extent count = ir::element_count(shape);
    if (!cx.extents.proves_nonnegative(count - 1))
        cx.check(cx.builder.apply(Op::Lt, {Value::index(0), cx.builder.extent(count)}),
                 KILN_ERROR_VALUE, {std::string(name) + " of an empty array"});
}

/// One leaf of NumPy's tree, which is all that a small array needs.
Value sum_items(ir::Builder& builder, std::span<const Value> items, Value total) {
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

Value best_position(ir::Builder& builder, Combiner combiner, const Values& items) {
    Value position = Value::index(0);
    Value best = items.empty() ? Value() : items[0];
    for (std::int64_t i = 1; i < std::ssize(items); ++i) {
        const Value& item = items[i];
        const Value holds = builder.apply(
            Op::Le, combiner == Combiner::ArgMin ? Values{best, item} : Values{item, best});
        const Value stays = builder.apply(Op::Or, {holds, builder.apply(Op::Ne, {best, best})});
        position = builder.select(stays, position, Value::index(i));
        best = builder.select(stays, best, item);
    }
    return position;
}

Value fold_items(Context& cx, Combiner combiner, const Operand& terms) {
    const ScalarType type = element_type(terms);
    const Values items = items_of(cx, terms);
    if (gives_position(combiner))
        return best_position(cx.builder, combiner, items);
    Value result = ir::identity_of(combiner, type);
    if (combiner == Combiner::Sum)
        return sum_items(cx.builder, items, result);
    for (const Value& item : items)
        result = cx.builder.apply(operation_of(combiner, type), {result, item});
    return result;
}

Value fold(Context& cx, std::string_view name, const Operand& terms) {
    const Combiner combiner = combiners.at(name);
    const ir::Shape shape = shape_of(terms);
    note_fold_over(cx, shape);
    if (cx.per_element || shape.empty())
        return fold_items(cx, combiner, terms);
    const ir::Sweep sweep{shape,
                          {{combiner, 0}},
                          combiner == Combiner::Sum ? ir::Order::Pairwise : ir::Order::Sequential,
                          cx.builder.relaxed,
                          {{std::string(name), cx.here()}}};
    return cx.builder.sweep(sweep, [&](const Values& indices) {
        return Values{element_at(cx.builder, terms, indices)};
    })[0];
}

} // namespace

std::vector<std::string_view> reduction_names() {
    const auto names = llvm::make_first_range(combiners);
    return {names.begin(), names.end()};
}

Operand reduce(Context& cx, std::string_view name, const Operand& operand) {
    require_numeric(cx, operand, "the argument of " + quote(name));
    ir::Builder& builder = cx.builder;
    const Combiner combiner = combiners.at(name);
    const ScalarType type = term_type(name, element_type(operand));
    if (name.ends_with("min") || name.ends_with("max"))
        require_elements(cx, name, shape_of(operand));

    Value result = fold(cx, name, cast(cx, cast(cx, operand, type), storage_type(type)));
    if (gives_position(combiner))
        return typed(result);
    if (combiner == Combiner::Sum)
        result = builder.apply(Op::Add, {Value::number(type, 0), result});
    if (name == "mean") {
        // NumPy divides in f64, where every count is exact.
        const Value count = builder.extent(ir::element_count(shape_of(operand)));
        result = builder.apply(
            Op::Div, {builder.cast(result, ScalarType::F64), builder.cast(count, ScalarType::F64)});
    }
    return typed(builder.cast(result, type));
}

Combiner combiner_of_terms(Combiner combiner, ScalarType type) {
    if (type != ScalarType::Bool)
        return combiner;
    return combiner == Combiner::Sum || combiner == Combiner::Max ? Combiner::Max : Combiner::Min;
}

void note_fold_over(Context& cx, const ir::Shape& domain) {
    if (std::ranges::any_of(domain, [&](const auto& e) { return cx.extents.involves_batch(e); }))
        cx.extents.signature.broadcasts = false;
}

} // namespace kiln::frontend
