#include "passes/row_blocks/block_size.h"

#include "ir/footprint.h"
#include "ir/traversal.h"
#include "passes/cost.h"

#include <algorithm>
#include <cmath>

namespace kiln::passes {
namespace {

using namespace ir;

constexpr std::int64_t max_halo = 16;

/// A block should fit the first level of cache, with room to spare.
constexpr std::int64_t block_bytes = 24 << 10;

/// That which one row touches in the buffers that pass the test. It is never 0.
Value bytes_per_row(Builder& b, const Chain& chain, llvm::function_ref<bool(Reach)> counts) {
    Extent bytes;
    for (const Value& buffer : chain.footprint.buffers)
        if (const Part& part = chain.footprint.parts.at(buffer); counts(part.reach))
            bytes = bytes + part.stride * size_of(buffer.element());
    return b.apply(Op::Max, {b.extent(bytes), Value::index(1)});
}

/// A shorter run of memory is prefetched badly, which matters less the more arithmetic there is.
std::int64_t shortest_run_of(const Chain& chain) {
    constexpr double light_cycles = 1.5;
    constexpr double light_run = 2048;
    constexpr double heavy_run = 256;
    double cycles = 0;
    for (const Node* walk : chain.walks)
        for_each_node(*walk, [&](const Node& node) {
            const bool is_repeated = node.is<Loop>() || (&node == walk && !contains<Loop>(node));
            for (const Node& inner :
                 is_repeated ? std::span(node.body().nodes) : std::span<const Node>())
                cycles += inner.is<Apply>() && inner.result().element() != ScalarType::I64
                              ? cost_of(inner)
                              : 0;
        });
    return std::llround(
        std::max(light_run * light_cycles / std::max(cycles, light_cycles), heavy_run));
}

/// A strip for each thread, as long as its runs of memory stay long enough for prefetching, and
/// short enough for the cache to keep from one step to the next.
Value strip_width(Builder& b, const Chain& chain) {
    constexpr std::int64_t longest_run = 64 << 10;
    const std::int64_t shortest_run = shortest_run_of(chain);
    const Value rows = b.extent(element_count(chain.rows()));
    const Value bytes = b.apply(
        Op::Mul, {rows, bytes_per_row(b, chain, [](Reach r) { return r == Reach::Column; })});
    const Value threads = b.make(Threads{}, {}, Type::scalar(ScalarType::I64));
    const Value shares = b.apply(
        Op::Max,
        {b.apply(Op::Min, {b.apply(Op::Quotient, {bytes, Value::index(shortest_run)}), threads}),
         Value::index(1)});
    const Value rounds = b.divided_up(bytes, b.apply(Op::Mul, {shares, Value::index(longest_run)}));
    const Value strips = b.apply(Op::Mul, {shares, b.apply(Op::Max, {rounds, Value::index(1)})});
    const bool are_rows_elements = chain.walks[0]->as<Walk>()->domain.size() == chain.axes;
    const Value granule = Value::index(are_rows_elements ? rt::any_granule / 2 : 1);
    const Value granules = b.divided_up(rows, b.apply(Op::Mul, {strips, granule}));
    return b.apply(Op::Mul, {b.apply(Op::Max, {granules, Value::index(1)}), granule});
}

/// A loop along the rows takes its lanes across them, so a block has whole vectors of rows.
std::int64_t row_granule(const Chain& chain, int vector_bytes) {
    constexpr int rows_to_hide_latency = 8;
    const bool has_lanes_across = std::ranges::any_of(chain.links, [&](const Node* link) {
        return link->is<Loop>()
                   ? steps_across_lanes(chain, *link)
                   : link->as<Walk>()->domain.size() == chain.axes && contains<Loop>(link->body());
    });
    int widest = 1;
    for (const Value& buffer : chain.footprint.buffers)
        widest = std::max(widest, size_of(buffer.element()));
    const bool folds_rows = std::ranges::any_of(
        chain.walks, [](const Node* walk) { return contains<Walk>(walk->body()); });
    return has_lanes_across ? std::max(vector_bytes / widest, rows_to_hide_latency)
           : folds_rows     ? jammed_rows
                            : 1;
}

} // namespace

std::optional<std::int64_t> halo_of(const Chain& chain, const Node& walk) {
    const std::optional<std::int64_t> halo =
        (element_count(chain.rows_of(walk)) - element_count(chain.rows())).constant();
    return halo >= 0 && halo <= max_halo ? halo : std::nullopt;
}

bool runs_down_columns(const Chain& chain) {
    const auto has_columns = [](const Footprint& footprint) {
        return std::ranges::any_of(
            footprint.parts, [](const auto& entry) { return entry.second.reach == Reach::Column; });
    };
    return chain.has_loops() && std::ranges::any_of(chain.footprints, has_columns);
}

bool steps_across_lanes(const Chain& chain, const Node& link) {
    return link.is<Loop>() && !runs_down_columns(chain) &&
           std::ranges::all_of(link.body().nodes, [&](const Node& node) {
               return node.is<Walk>() ? node.as<Walk>()->domain.size() == chain.axes &&
                                            !contains<Walk>(node.body())
                                      : !node.is<Allocate>() || !is_on_stack(node.result().type());
           });
}

Value rows_per_block(Builder& b, const Chain& chain, int vector_bytes) {
    // Of the rows that a halo takes, so that few are computed twice.
    constexpr std::int64_t rows_per_halo_row = 4;
    if (runs_down_columns(chain))
        return strip_width(b, chain);
    const std::int64_t granule = row_granule(chain, vector_bytes);
    std::int64_t fewest = granule;
    for (const Node* walk : chain.walks)
        fewest = std::max(fewest, rows_per_halo_row * halo_of(chain, *walk).value_or(0));
    const Value bytes = bytes_per_row(b, chain, [](Reach reach) { return reach <= Reach::Window; });
    const Value fitting = b.apply(Op::Quotient, {Value::index(block_bytes / granule), bytes});
    const Value rows = b.apply(Op::Min, {b.apply(Op::Mul, {fitting, Value::index(granule)}),
                                         Value::index(max_stack_elements)});
    return b.apply(Op::Max, {rows, Value::index(fewest)});
}

} // namespace kiln::passes
