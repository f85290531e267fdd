#include "passes/plans/panels.h"

#include "ir/traversal.h"
#include "passes/products/contraction.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// A row of the widest register tile. It is the same for every instruction set, as the state is.
constexpr std::int64_t panel_bytes = 256;

std::int64_t panel_width(ScalarType type) {
    return panel_bytes / size_of(type);
}

bool depends_on(const Value& value, const Value& index, const Node& sweep) {
    ValueSet dependent = {index};
    for_each_node(sweep.body(), [&](const Node& node) {
        if (uses_any(node, dependent))
            dependent.insert(node.results.begin(), node.results.end());
    });
    return dependent.contains(value);
}

} // namespace

std::optional<RightFactor> find_right_factor(const Node& sweep) {
    const auto* header = sweep.as<Sweep>();
    if (header == nullptr || !header->folds.empty() || header->domain.size() < 2 ||
        element_count(header->domain) == header->domain.back())
        return std::nullopt;
    const Value& column = sweep.body().parameters.back();
    for (const Node& loop : sweep.body().nodes) {
        const std::optional<SummedProduct> product = find_summed_product(loop);
        Values factors = product ? product->factors : Values();
        std::erase_if(factors, [&](const Value& v) { return !depends_on(v, column, sweep); });
        if (factors.size() == 1)
            return RightFactor{factors[0], {loop.body().parameters[0], column}};
    }
    return std::nullopt;
}

bool repays_panels(ScalarType type, const Shape& matrix) {
    const std::optional<std::int64_t> columns = matrix[1].constant();
    return !columns || *columns > panel_width(type);
}

Value make_panels(State& state, ScalarType type, const Shape& matrix,
                  llvm::function_ref<Values(const Values&)> element) {
    Builder& b = state.prepare().builder();
    const Shape panels = state.panels(matrix[1], panel_width(type));
    const Sweep sweep{
        {panels[0], matrix[0], panels[1]}, {}, Order::Any, false, {{"pack", b.location}}};
    return b.sweep(sweep, [&](const Values& at) {
        // The last panel is filled up with copies of the last column, which nothing reads.
        const Value column = b.position(panels, Values{at[0], at[2]});
        return element({at[1], b.apply(Op::Min, {column, b.extent(matrix[1] - 1)})});
    })[0];
}

Value read_panels(Builder& builder, const Value& panels, const Values& indices) {
    const Shape& shape = panels.type().shape;
    const Values column = builder.indices({shape[0], shape[2]}, indices[1]);
    return builder.read(panels, Values{column[0], indices[0], column[1]});
}

} // namespace kiln::passes
