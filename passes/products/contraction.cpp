#include "passes/products/contraction.h"

#include "ir/traversal.h"
#include "ir/variation.h"
#include "passes/nests/index_rewriter.h"
#include "passes/nests/short_loops.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

const Node* operation_giving(const Region& region, const Value& value, Op op) {
    const auto found = std::ranges::find_if(region.nodes, [&](const Node& node) {
        return node.is<Apply>() && node.as<Apply>()->op == op && node.result() == value;
    });
    return found != region.nodes.end() ? &*found : nullptr;
}

/// Matches a loop from 0 that does nothing with its sum but add a product to it.
bool find_factors(const Node& loop, Contraction& found) {
    const std::optional<SummedProduct> product = find_summed_product(loop);
    if (!product || loop.operands[0] != Value::index(0) || contains<Store>(loop))
        return false;
    const Value& sum = loop.body().parameters[1];
    found.sum = &loop;
    found.left = product->factors[0];
    found.right = product->factors[1];
    found.is_fused = product->step->as<Apply>()->op == Op::Fma;
    return found.left != sum && found.right != sum &&
           std::ranges::all_of(loop.body().nodes, [&](const Node& node) {
               return &node == product->step || std::ranges::count(free_values(node), sum) == 0;
           });
}

/// The factor that changes along the last axis is the right one. An axis of it that comes before
/// one of the rows counts the batch instead, since its columns would not follow each other.
void sort_axes(IndexAlgebra& algebra, Contraction& found) {
    const Shape& domain = found.walk->as<Walk>()->domain;
    Values indices;
    Extent position;
    for (const Extent& extent : domain) {
        indices.push_back(trial_position());
        position = position * extent + (extent == 1 ? 0 : algebra.position(indices.back(), extent));
    }
    learn_at(algebra, *found.walk, position);
    found.axes.resize(domain.size(), Axis::Batch);
    bool is_last = true;
    for (std::size_t axis = domain.size(); axis-- > 0;) {
        if (domain[axis] == 1)
            continue;
        const Variation along(algebra, found.walk->body(), indices[axis]);
        if (std::exchange(is_last, false) && along.varies(found.left))
            std::swap(found.left, found.right);
        if (along.varies(found.left) != along.varies(found.right))
            found.axes[axis] = along.varies(found.left)                         ? Axis::Row
                               : std::ranges::count(found.axes, Axis::Row) == 0 ? Axis::Column
                                                                                : Axis::Batch;
    }
}

} // namespace

Shape Contraction::shape_of(Axis kind) const {
    Shape shape;
    for (const auto [extent, its_kind] : llvm::zip(walk->as<Walk>()->domain, axes))
        if (its_kind == kind)
            shape.push_back(extent);
    return shape;
}

Extent Contraction::position(IndexAlgebra& algebra, const Extent& batch, const Extent& row,
                             const Extent& column) const {
    std::array<std::vector<Extent>, 3> indices = {algebra.indices(shape_of(Axis::Batch), batch),
                                                  algebra.indices(shape_of(Axis::Row), row),
                                                  algebra.indices(shape_of(Axis::Column), column)};
    std::array<std::size_t, 3> taken{};
    Extent position;
    for (const auto [extent, kind] : llvm::zip(walk->as<Walk>()->domain, axes)) {
        const auto which = static_cast<std::size_t>(kind);
        const Extent& index = indices.at(which)[taken.at(which)++];
        position = position * extent + (extent == 1 ? 0 : index);
    }
    return position;
}

std::optional<SummedProduct> find_summed_product(const Node& loop) {
    if (!loop.is<Loop>() || loop.as<Loop>()->breaks || loop.results.size() != 1 ||
        !is_float(loop.result().element()) || !loop.operands[2].is_constant())
        return std::nullopt;
    const Region& body = loop.body();
    const Value& sum = body.parameters[1];
    const Node* fma = operation_giving(body, body.yields[0], Op::Fma);
    if (fma != nullptr && fma->operands[2] == sum)
        return SummedProduct{fma, {fma->operands[0], fma->operands[1]}};
    const Node* add = operation_giving(body, body.yields[0], Op::Add);
    if (add == nullptr || std::ranges::count(add->operands, sum) != 1)
        return std::nullopt;
    const Node* product =
        operation_giving(body, add->operands[add->operands[0] == sum ? 1 : 0], Op::Mul);
    return product != nullptr ? std::optional(SummedProduct{add, product->operands}) : std::nullopt;
}

std::optional<Contraction> find_contraction(IndexAlgebra& algebra, const Node& walk) {
    const auto* header = walk.as<Walk>();
    if (!walk.is_open_map() || header->domain.size() < 2 || header->count() == 0 ||
        contains<Bind, Allocate, ThreadPart, Intrinsic>(walk))
        return std::nullopt;
    Contraction found;
    found.walk = &walk;
    const std::vector<Node>& nodes = walk.body().nodes;
    if (std::ranges::none_of(nodes, [&](const Node& node) { return find_factors(node, found); }) ||
        std::any_of(nodes.data(), found.sum,
                    [](const Node& node) { return contains<Store>(node); }))
        return std::nullopt;
    found.depth = algebra.of(found.sum->operands[1]);
    if (!algebra.is_extent(found.depth))
        return std::nullopt;
    sort_axes(algebra, found);
    if (header->is_shared && found.axes[0] == Axis::Column)
        return std::nullopt;
    const Extent rows = element_count(found.shape_of(Axis::Row));
    const Extent columns = element_count(found.shape_of(Axis::Column));
    // Lanes across the batch suit tiny matrices better, and lanes along it suit a single row.
    if (rows == 1 || columns == 1 || found.depth.constant().value_or(1) < 1 ||
        (is_short(columns) && is_short(found.depth)))
        return std::nullopt;
    return found;
}

void replace_contractions(Region& region, IndexAlgebra& algebra,
                          llvm::function_ref<void(Builder&, const Contraction&)> make) {
    Builder builder;
    builder.open(region.parameters);
    for (Node& node : region.nodes) {
        builder.location = node.location;
        if (const std::optional<Contraction> contraction = find_contraction(algebra, node))
            make(builder, *contraction);
        else
            builder.append(std::move(node));
    }
    region = builder.close(region.yields);
}

} // namespace kiln::passes
