// Lets a stencil take several steps on some rows while they are in cache.
//
//   loop { t -> walk [h, w] { next[p] = f(now[p - w], now[p + w]) } }
//     =>   time_tiles(radius 1) { t, first, rows -> walk [rows, w] { .. } }
//
// The loop must hold only walks and the scalars that they use. Each touches what the loop writes in
// rows that move with its own.
#include "ir/traversal.h"
#include "ir/variation.h"
#include "passes/outer_nodes.h"
#include "passes/passes.h"
#include "passes/row_blocks/reach.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

struct Stencil {
    std::vector<const Node*> stages;
    Extent row_bytes;
    /// How far an access may lie from another of the same row, in elements, and a row's size there.
    std::vector<std::pair<Extent, Extent>> distances;
    /// How many rows the buffers have that a stage lacks, which is how far its rows may be shifted.
    std::vector<Extent> shifts;
};

std::vector<const Node*> stages_of(const Node& loop) {
    std::vector<const Node*> stages;
    for (const Node& node : loop.body().nodes) {
        if (node.is_open_map() &&
            !contains<Walk, Bind, Allocate, ThreadPart, LanePairs, Intrinsic>(node.body()) &&
            !node.as<Walk>()->domain.empty())
            stages.push_back(&node);
        else if (!node.is<Apply>() && !node.is<ExtentValue>() && !node.is<Alternate>() &&
                 !node.is<Load>())
            return {};
    }
    return stages;
}

template <class T>
void add_once(std::vector<T>& list, const T& item) {
    if (!std::ranges::contains(list, item))
        list.push_back(item);
}

std::vector<const Node*> accesses_to(const Values& buffers, const Node& stage) {
    std::vector<const Node*> accesses;
    for_each_node(stage, [&](const Node& node) {
        if (is_access(node) && std::ranges::contains(buffers, node.operands[0]))
            accesses.push_back(&node);
    });
    return accesses;
}

/// Notes how far the accesses of the stages lie from their first store, if that is fixed for all,
/// and is 0 for the stores. The stages have one domain.
bool measure_distances(Stencil& stencil, IndexAlgebra& algebra, const Node& loop,
                       const Values& changing, std::span<const Node* const> stages) {
    const Shape& domain = stages[0]->as<Walk>()->domain;
    const Value row = trial_position();
    const Extent size = element_count(drop(domain, 1));
    const Extent position = algebra.position(row, domain[0]) * size +
                            (size == 1 ? 0 : algebra.position(trial_position(), size));
    std::vector<const Node*> accesses;
    for (const Node* stage : stages) {
        if (stage->as<Walk>()->domain != domain)
            return false;
        learn_at(algebra, *stage, position);
        accesses.append_range(accesses_to(changing, *stage));
    }
    const auto store = std::ranges::find_if(accesses, &Node::is<Store>);
    if (store == accesses.end())
        return false;
    const Shape& shape = (*store)->operands[0].type().shape;
    const Extent stored = algebra.of((*store)->operands[1]);
    const Extent row_size = element_count(drop(shape, 1));
    // Each row of the domain then lies in one row of the buffers.
    const Extent within_row = stored - algebra.of(row) * row_size;
    if (shape.size() != domain.size() || algebra.has_atom(within_row, [&](const auto& atom) {
            return atom.value && (atom.value == row || atom.value == loop.body().parameters[0] ||
                                  !atom.is_position);
        }))
        return false;
    auto distances = stencil.distances;
    for (const Node* access : accesses) {
        const Extent distance = algebra.of(access->operands[1]) - stored;
        if (access->operands[0].type().shape != shape || !algebra.is_extent(distance) ||
            (access->is<Store>() && distance != 0))
            return false;
        if (distance != 0)
            add_once(distances, {distance, row_size});
    }
    stencil.distances = std::move(distances);
    return true;
}

/// For stages that cover different parts of their arrays, as those of a staggered grid do.
bool measure_shifts(Stencil& stencil, IndexAlgebra& algebra, const Node& loop,
                    const Values& changing) {
    for (const Node* const& stage : stencil.stages) {
        const Footprint footprint = footprint_of(algebra, *stage, 1);
        bool is_bounded = true;
        for (const Value& buffer : footprint.buffers) {
            if (!std::ranges::contains(changing, buffer))
                continue;
            const Part& part = footprint.parts.at(buffer);
            const Shape& shape = buffer.type().shape;
            is_bounded &=
                part.reach <= Reach::Window && part.stride == element_count(drop(shape, 1));
            if (const Extent shift = shape[0] - stage->as<Walk>()->domain[0]; shift != 0)
                add_once(stencil.shifts, shift);
        }
        if (!is_bounded && !measure_distances(stencil, algebra, loop, changing, {&stage, 1}))
            return false;
    }
    return true;
}

std::optional<Stencil> find_stencil(IndexAlgebra& algebra, const Node& loop) {
    if (!loop.is<Loop>() || loop.as<Loop>()->breaks || !loop.results.empty())
        return std::nullopt;
    Stencil stencil{stages_of(loop), {}, {}, {}};
    Values changing = written_buffers(loop);
    if (stencil.stages.empty() || changing.empty())
        return std::nullopt;
    for (const Node& node : loop.body().nodes) {
        if (node.is<Alternate>())
            changing.push_back(node.result());
        if (node.is<Load>() && std::ranges::contains(changing, node.operands[0]))
            return std::nullopt;
    }
    if (!measure_distances(stencil, algebra, loop, changing, stencil.stages) &&
        !measure_shifts(stencil, algebra, loop, changing))
        return std::nullopt;
    if (stencil.distances.empty() && stencil.shifts.empty())
        return std::nullopt;

    Values buffers;
    for (const Node* stage : stencil.stages)
        for_each_node(*stage, [&](const Node& node) {
            if (is_access(node))
                add_once(buffers, node.operands[0]);
        });
    for (const Value& buffer : buffers)
        stencil.row_bytes = stencil.row_bytes + element_count(drop(changing[0].type().shape, 1)) *
                                                    size_of(buffer.element());
    return stencil;
}

/// In rows.
Value radius_of(Builder& b, const Stencil& stencil) {
    Value reach = Value::index(0);
    for (const auto& [distance, row_size] : stencil.distances) {
        const Value apart = b.apply(Op::Abs, {b.extent(distance)});
        reach = b.apply(Op::Max, {reach, b.divided_up(apart, b.extent(row_size))});
    }
    Value shift = Value::index(0);
    for (const Extent& rows : stencil.shifts)
        shift = b.apply(Op::Max, {shift, b.extent(rows)});
    return b.apply(Op::Max, {b.apply(Op::Add, {reach, shift}), Value::index(1)});
}

/// Those of the tallest stage.
Extent rows_of(Builder& b, SymbolSupply& symbols, const Stencil& stencil) {
    std::vector<Extent> heights;
    for (const Node* stage : stencil.stages)
        add_once(heights, stage->as<Walk>()->domain[0]);
    Value most = b.extent(heights[0]);
    for (const Extent& height : std::span(heights).subspan(1))
        most = b.apply(Op::Max, {most, b.extent(height)});
    return heights.size() == 1 ? heights[0] : symbols.bind(b, "most_rows", most);
}

void add_tiles(Builder& b, IndexAlgebra& algebra, SymbolSupply& symbols, const Node& loop,
               const Stencil& stencil) {
    const Extent rows = rows_of(b, symbols, stencil);
    const Value& begin = loop.operands[0];
    TimeTiles tiles{rows, std::ssize(stencil.stages), {}};
    for (const Node* stage : stencil.stages)
        add_origins(tiles.origins, stage->as<Walk>()->origins);
    Node node{tiles,
              {begin, loop.operands[1], radius_of(b, stencil), b.extent(stencil.row_bytes)},
              {},
              {},
              loop.location};

    const Type index = Type::scalar(ScalarType::I64);
    const Values parameters = {loop.body().parameters[0], Value(index, "stage"),
                               Value(index, "top"), Value(index, "height")};
    b.open(parameters);
    const Extent first = symbols.bind(b, "first_row", parameters[2]);
    const Extent count = symbols.bind(b, "rows", parameters[3], rows);
    IndexRewriter rewriter(b, algebra);
    for (std::int64_t stage = 0; const Node& inner : loop.body().nodes) {
        if (!inner.is<Walk>()) {
            rewriter.inline_node(inner);
            continue;
        }
        const Value is_due = tiles.stages == 1
                                 ? Value::boolean(true)
                                 : b.apply(Op::Eq, {parameters[1], Value::index(stage++)});
        b.open();
        const Extent& own = inner.as<Walk>()->domain[0];
        const Value within = b.apply(
            Op::Max, {b.apply(Op::Min, {b.extent(count), b.extent(own - first)}), Value::index(0)});
        restrict_to_rows(rewriter, inner, 1, first,
                         own == rows ? count : symbols.bind(b, "own_rows", within, own));
        b.branch(is_due, b.close(), {});
    }
    node.regions.push_back(b.close());
    b.append(std::move(node));
}

} // namespace

void run_time_tiles(Function& function, const Target& /*target*/) {
    IndexAlgebra algebra(function.body);
    SymbolSupply symbols(function);
    replace_outer_nodes(function.body, [&](Builder& builder, const Node& node) {
        const std::optional<Stencil> stencil = find_stencil(algebra, node);
        if (stencil)
            add_tiles(builder, algebra, symbols, node, *stencil);
        return stencil.has_value();
    });
}

} // namespace kiln::passes
