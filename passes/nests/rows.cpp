#include "passes/nests/rows.h"

#include "ir/traversal.h"
#include "ir/variation.h"
#include "passes/nests/short_loops.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// How many of the indices that the body uses take a division that changes along such rows.
int count_divisions(IndexAlgebra& algebra, const Node& walk, const Extent& length) {
    const Value column = trial_position();
    const Extent rows = walk.as<Walk>()->count().divided_by(length).value_or(1);
    const Extent row = rows == 1 ? 0 : algebra.position(trial_position(), rows);
    learn_at(algebra, walk, row * length + algebra.position(column, length));
    const Variation along(algebra, walk.body(), column);
    int divisions = 0;
    const auto note = [&](const Values& uses) {
        for (const Value& value : uses)
            divisions += along.divides(value) ? 1 : 0;
    };
    for_each_node(walk, [&](const Node& node) {
        if (node.results.empty() || !algebra.sees_through(node.result()))
            note(node.operands);
        for (const Region& region : node.regions)
            note(region.yields);
    });
    return divisions;
}

/// From one such row to the next, and along one.
std::array<Variation, 2> variations_in_rows(IndexAlgebra& algebra, const Node& walk,
                                            const Extent& length) {
    const Value row = trial_position();
    const Value column = trial_position();
    const Extent rows = walk.as<Walk>()->count().divided_by(length).value_or(0);
    learn_at(algebra, walk,
             algebra.position(row, rows) * length + algebra.position(column, length));
    return {Variation(algebra, walk.body(), row), Variation(algebra, walk.body(), column)};
}

/// Longest first. A reshape divides by extents that the domain does not show.
std::vector<Extent> candidate_lengths(IndexAlgebra& algebra, const Node& walk) {
    const Shape& domain = walk.as<Walk>()->domain;
    std::vector<Extent> lengths;
    for (std::size_t axis = 0; axis < domain.size(); ++axis)
        lengths.push_back(element_count(drop(domain, axis)));
    for_each_node(walk, [&](const Node& node) {
        if (!node.is<Apply>() || node.as<Apply>()->op != Op::Quotient)
            return;
        const Extent divisor = algebra.of(node.operands[1]);
        if (lengths[0].divided_by(divisor) && std::ranges::count(lengths, divisor) == 0)
            lengths.push_back(divisor);
    });
    // Each rank must be left with whole rows.
    const auto crosses_shares = [&](const Extent& length) {
        return walk.as<Walk>()->is_shared && length != element_count(domain) &&
               !element_count(drop(domain, 1)).divided_by(length);
    };
    std::erase_if(lengths, [&](const Extent& length) {
        return length == 0 || length == 1 || crosses_shares(length);
    });
    return lengths;
}

} // namespace

std::optional<Extent> row_length(IndexAlgebra& algebra, const Node& walk) {
    const Extent count = walk.as<Walk>()->count();
    if (count == 0 || count == 1)
        return std::nullopt;
    Extent best = count;
    int fewest = std::numeric_limits<int>::max();
    for (const Extent& length : candidate_lengths(algebra, walk)) {
        if (fewest == 0)
            break;
        if (const int divisions = count_divisions(algebra, walk, length); divisions < fewest) {
            best = length;
            fewest = divisions;
        }
    }
    return best != count ? std::optional(best) : std::nullopt;
}

Values split_into_rows(IndexRewriter& rewriter, const Node& walk, const Extent& length,
                       Spread spread) {
    IndexAlgebra& algebra = rewriter.algebra();
    Walk outer = *walk.as<Walk>();
    outer.spread = spread;
    Walk inner{{length}, outer.folds, outer.order, {}};
    const Shape domain =
        std::exchange(outer.domain, {outer.count().divided_by(length).value_or(0)});
    // The axes are what a later split has to choose from.
    for (std::size_t axis = 1; axis < domain.size(); ++axis) {
        if (element_count(drop(domain, axis)) == length) {
            outer.domain = take(domain, axis);
            inner.domain = drop(domain, axis);
        }
    }
    return rewriter.builder().walk(outer, [&](const Value& row) {
        const Extent first = algebra.position(row, outer.count()) * length;
        return rewriter.builder().walk(inner, [&](const Value& column) {
            return rewriter.inline_at(walk, first + algebra.position(column, length));
        });
    });
}

bool transposes(IndexAlgebra& algebra, const Node& walk, const Extent& length) {
    if (!walk.results.empty() || contains<Loop, Walk, Prefetch>(walk.body()))
        return false;
    const auto [down, along] = variations_in_rows(algebra, walk, length);
    return std::ranges::any_of(walk.body().nodes, [&](const Node& node) {
        const std::optional<Extent> stride =
            node.is<Load>() ? along.stride(node.operands[1]) : std::nullopt;
        if (!stride || *stride == 0 || *stride == 1)
            return false;
        const std::optional<Extent> step = down.stride(node.operands[1]);
        return step == 0 || (step == 1 && !is_short(*stride));
    });
}

bool is_periodic(IndexAlgebra& algebra, const Node& walk, const Extent& length) {
    const Walk& header = *walk.as<Walk>();
    if (!is_short(length) || is_short(header.count()) || !header.folds.empty() || header.is_shared)
        return false;
    const auto [down, along] = variations_in_rows(algebra, walk, length);
    return std::ranges::all_of(walk.body().nodes, [&](const Node& node) {
        if (is_access(node)) {
            const std::optional<Extent> row = down.stride(node.operands[1]);
            const std::optional<Extent> column = along.stride(node.operands[1]);
            return (row == length && column == 1) ||
                   (node.is<Load>() &&
                    ((row == 0 && (column == 0 || column == 1)) || (row == 1 && column == 0)));
        }
        const auto is_moving_index = [&](const Value& value) {
            return value.type() == Type::scalar(ScalarType::I64) &&
                   algebra.has_atom(algebra.of(value),
                                    [](const auto& atom) { return atom.is_position; });
        };
        return node.is<Prefetch>() || node.is<ExtentValue>() ||
               (node.is<Apply>() && (algebra.sees_through(node.result()) ||
                                     std::ranges::none_of(node.operands, is_moving_index)));
    });
}

void split_into_bands(IndexRewriter& rewriter, const Node& walk, const Extent& length,
                      SymbolSupply& symbols) {
    constexpr std::int64_t height = 16;
    Builder& b = rewriter.builder();
    const Extent rows = walk.as<Walk>()->count().divided_by(length).value_or(0);
    Walk bands = *walk.as<Walk>();
    bands.domain = {symbols.bind(b, "bands", b.divided_up(b.extent(rows), Value::index(height)))};
    bands.spread = Spread::Threads;
    b.walk(bands, [&](const Value& band) {
        const Value top = b.apply(Op::Mul, {band, Value::index(height)});
        const Value bottom =
            b.apply(Op::Min, {b.apply(Op::Add, {top, Value::index(height)}), b.extent(rows)});
        return b.walk({{length}, {}, Order::Any, {}}, [&](const Value& column) {
            const Value row(Type::scalar(ScalarType::I64), "row");
            b.open({row});
            rewriter.inline_at(walk, rewriter.algebra().position(row, rows) * length +
                                         rewriter.algebra().position(column, length));
            return b.loop({}, top, bottom, {}, b.close());
        });
    });
}

void restrict_to_rows(IndexRewriter& rewriter, const Node& walk, std::size_t axes,
                      const Extent& first, const Extent& rows, const Values& prefetched) {
    Walk part = *walk.as<Walk>();
    const Shape row = drop(part.domain, axes);
    const Extent all_rows = element_count(take(part.domain, axes));
    part.domain = join({rows}, row);
    rewriter.builder().location = walk.location;
    rewriter.builder().walk(part, [&](const Value& position) {
        const Extent within = rewriter.algebra().position(position, part.count());
        for (const Value& buffer : prefetched) {
            const Extent pitch = element_count(buffer.type().shape)
                                     .divided_by(all_rows)
                                     .value_or(element_count(row));
            rewriter.builder().make(Prefetch{},
                                    {buffer, rewriter.build((first + rows) * pitch + within)});
        }
        return rewriter.inline_at(walk, first * element_count(row) + within);
    });
}

} // namespace kiln::passes
