// Fits each vectorised walk to the machine: its lanes, how many vectors one iteration covers, and
// an estimate of its time, from which the runtime decides whether threads repay waking them.
#include "ir/builder.h"
#include "ir/traversal.h"
#include "passes/cost.h"
#include "passes/passes.h"
#include "passes/schedule/estimate.h"
#include "passes/schedule/streams.h"

#include <algorithm>
#include <bit>

namespace kiln::passes {
namespace {

using namespace ir;

/// Bounds the size of the unrolled body, and with it compile time.
constexpr std::size_t max_unrolled_nodes = 160;

constexpr int cache_line_bytes = 64;

/// The body that nearly all spans of a walk run, where it has another for its borders.
const Region& usual_body(const Node& loop) {
    const std::vector<Node>& nodes = loop.body().nodes;
    const auto split = std::ranges::find_if(nodes, &Node::is<If>);
    return contains<SpanEnds>(loop) && split != nodes.end() ? split->regions[0] : loop.body();
}

bool takes_lanes_apart(const Node& node) {
    const Access access = node.is<Load>()    ? node.as<Load>()->access
                          : node.is<Store>() ? node.as<Store>()->access
                                             : Access::Scalar;
    return access == Access::Gather ||
           (access == Access::Strided && !node.operands.back().is_constant());
}

/// Whether its vectors may be wider than the machine's, which only plain operators can take.
bool may_span_registers(const Node& node) {
    const auto* apply = node.as<Apply>();
    return apply == nullptr ? !node.is<Load>() && !node.is<Walk>()
                            : apply->op == Op::Cast || apply->op == Op::Div ||
                                  apply->op == Op::Select || !is_float(node.operands[0].element());
}

int widest_vector(std::span<const Value> values) {
    int widest = 1;
    for (const Value& value : values)
        widest = std::max(widest, value.is_vector() ? size_of(value.element()) : 1);
    return widest;
}

int widest_at(const Node& node) {
    int widest = std::max(widest_vector(node.operands), widest_vector(node.results));
    for (const Region& region : node.regions)
        widest = std::max(widest, widest_vector(region.yields));
    return widest;
}

bool is_inner_loop(const Node& node) {
    return (node.is<Loop>() || node.is<Walk>()) && !contains<Loop, Walk>(node.body());
}

/// Pairs move lanes around, and searches keep positions, in units of at least four bytes.
int narrowest_lane(const Node& loop) {
    const auto* walk = loop.as<Walk>();
    if (contains<PairSums, LanePairs>(loop) ||
        (walk != nullptr && std::ranges::any_of(walk->folds, gives_position, &Fold::combiner)))
        return 4;
    return any_node(usual_body(loop), takes_lanes_apart) ? 2 : 1;
}

/// What only starts and finishes an inner loop may take two registers a value, to give that loop
/// all the lanes.
int widest_element(const Node& loop) {
    const Region& body = usual_body(loop);
    const bool favours_inner_loops =
        !contains<PairSums, LanePairs>(loop) && any_node(body, is_inner_loop);
    int widest = std::max(narrowest_lane(loop), widest_vector(body.yields));
    for_each_node(body, [&](const Node& node) {
        const int registers = favours_inner_loops && may_span_registers(node) ? 2 : 1;
        widest = std::max(widest, widest_at(node) / registers);
        if (is_inner_loop(node))
            for_each_node(node,
                          [&](const Node& inner) { widest = std::max(widest, widest_at(inner)); });
    });
    return widest;
}

/// How many elements one iteration must cover for the pairs across its lanes; 0 if it has none.
int pair_capacity(const Node& walk) {
    int capacity = 0;
    for_each_node(walk, [&](const Node& node) {
        capacity = std::max(capacity, node.is<LanePairs>() ? node.as<LanePairs>()->capacity : 0);
    });
    return capacity;
}

/// An inner loop is a chain of dependent operations, so it needs several vectors to fill the
/// pipelines, as many as the registers hold. A math call is cheaper by the batch, and so is a fold
/// that is free to take its terms in any order.
int vectors_per_iteration(const Node& walk, const Isa& isa) {
    constexpr std::size_t most = 8;
    constexpr std::size_t most_nodes_to_pair = 48;
    std::size_t nodes = 1;
    std::size_t carried = 0;
    std::size_t wanted = walk.as<Walk>()->order == Order::Any && !walk.results.empty() ? 4 : 1;
    for_each_node(usual_body(walk), [&](const Node& node) {
        ++nodes;
        if ((node.is<Loop>() || node.is<Walk>()) && !node.results.empty()) {
            carried = std::max(carried, node.results.size());
            wanted = std::max(wanted, node.is<Loop>() && node.as<Loop>()->breaks ? 2 : most);
        } else if (const auto* apply = node.as<Apply>();
                   apply != nullptr && is_math_call(apply->op, node.result().element())) {
            wanted = most;
        } else if (apply != nullptr && info(apply->op).operands == Operands::Math) {
            wanted = std::max<std::size_t>(wanted, 2);
        }
    });
    // The loop and its hints would cost as much as a small body, but a second vector would only add
    // to the cost of a short row.
    if (nodes <= most_nodes_to_pair && isa.vector_bytes < cache_line_bytes &&
        walk.results.empty() && !any_node(walk, takes_lanes_apart) &&
        (!walk.as<Walk>()->is_row || !any_node(walk, is_heavy)))
        wanted = std::max<std::size_t>(wanted, 2);
    // Each lane then has a stream of its own, of which the hardware follows only so many.
    if (any_node(walk, [](const Node& node) {
            return node.is<Store>() && node.as<Store>()->access == Access::Strided;
        }))
        wanted = std::min<std::size_t>(wanted, 2);
    if (carried > 0)
        wanted = std::min(wanted, static_cast<std::size_t>(isa.vector_registers) / 2 / carried);
    return static_cast<int>(std::bit_floor(
        std::clamp<std::size_t>(max_unrolled_nodes / nodes, 1, std::max<std::size_t>(wanted, 1))));
}

/// It then ends in a whole span that overlaps the one before, which needs no masks.
bool may_repeat(const Node& walk) {
    const Values written = written_buffers(walk);
    return walk.results.empty() && !walk.as<Walk>()->is_shared &&
           !any_node(walk, [&](const Node& node) {
               return node.is<LanePairs>() ||
                      (node.is<Load>() && std::ranges::contains(written, node.operands[0]));
           });
}

void choose_width(Node& node, const Isa& isa) {
    Walk& walk = *node.as<Walk>();
    walk.may_repeat = may_repeat(node);
    walk.lanes = isa.vector_bytes / widest_element(node);
    if (const int capacity = pair_capacity(node); capacity != 0) {
        const int fewest = walk.order == Order::Pairwise ? rt::pairwise_lanes : walk.lanes;
        walk.vectors = std::max(capacity, fewest) / walk.lanes;
        walk.is_one_span = true;
        return;
    }
    if (walk.period > 1) {
        walk.vectors = walk.period;
        return;
    }
    walk.vectors = vectors_per_iteration(node, isa);
    // Each row ends in a span that is partly empty.
    if (walk.is_row)
        walk.vectors = std::min(walk.vectors, contains<Loop, Walk>(node.body()) ? 4 : 2);
    // The blocked order's lanes take turns in their registers, which costs a move per iteration.
    if (walk.is_row && walk.order == Order::Blocked)
        walk.vectors = is_light(node) ? std::min(4, rt::blocked_lanes / walk.lanes) : 2;
    // NumPy's tree takes its terms eight at a time, and its short leaves would waste wide tiles.
    if (walk.order == Order::Pairwise)
        walk.vectors = std::max(std::min(walk.vectors, 2), rt::pairwise_lanes / walk.lanes);
    if (const std::optional<std::int64_t> count = walk.count().constant()) {
        while (walk.vectors > 1 &&
               walk.lanes * walk.vectors / 2 >= std::max<std::int64_t>(*count, 8))
            walk.vectors /= 2;
        walk.is_one_span = *count <= std::int64_t{walk.lanes} * walk.vectors;
        walk.may_repeat &= !walk.is_one_span;
    }
}

bool can_split(const Walk& walk) {
    const std::optional<std::int64_t> count = walk.count().constant();
    if (walk.spread == Spread::Threads && (walk.is_row || walk.order == Order::Any))
        return !walk.is_row && count.value_or(2) > 1;
    return walk.spread != Spread::Nothing && !walk.is_one_span && walk.order != Order::Sequential &&
           (!count || rt::left_subtree(walk.order, *count) != 0);
}

/// What stands around a region.
struct Place {
    bool is_in_walk = false;
    bool is_in_block = false; // which the runtime has already given a thread
};

void schedule(Region& region, const Isa& isa, Place place) {
    Builder builder;
    builder.open(region.parameters);
    for (Node& node : region.nodes) {
        builder.location = node.location;
        auto* walk = node.as<Walk>();
        if (walk != nullptr)
            walk->is_row = place.is_in_walk;
        for (Region& inner : node.regions)
            schedule(inner, isa,
                     {place.is_in_walk || walk != nullptr,
                      place.is_in_block || node.is<Product>() || node.is<TimeTiles>()});
        if (walk != nullptr && walk->spread == Spread::Lanes)
            choose_width(node, isa);
        if (auto* pairs = node.as<PairSums>())
            pairs->lanes = isa.vector_bytes / widest_element(node);
        if (!place.is_in_block &&
            (walk != nullptr ? can_split(*walk) : node.is<PairSums>() || node.is<TimeTiles>()))
            node.operands = join(node.operands, estimate_time(builder, node, isa.vector_bytes));
        if (walk != nullptr && !node.operands.empty() && !place.is_in_walk)
            add_stream_hints(node);
        builder.append(std::move(node));
    }
    region = builder.close(region.yields);
}

} // namespace

void run_schedule(Function& function, const Target& target) {
    schedule(function.body, target.isa, {});
}

} // namespace kiln::passes
