// Fits each vectorised walk to the machine: its lanes, how many vectors one iteration covers, and
// an estimate of its time, from which the runtime decides whether threads repay waking them.
#include "ir/builder.h"
#include "ir/traversal.h"
#include "passes/cost.h"
#include "passes/passes.h"

#include <algorithm>
#include <bit>

namespace kiln::passes {
namespace {

using namespace ir;

constexpr double cycles_per_nanosecond = 4;

/// The bound of a loop that may stop early says little about its length.
constexpr std::int64_t most_trips_before_break = 64;

/// Bounds the size of the unrolled body, and with it compile time.
constexpr std::size_t max_unrolled_nodes = 160;

/// Pairs move lanes around, which is done in units of at least four bytes.
int widest_element(const Node& loop) {
    int widest = contains<PairSums, LanePairs>(loop) ? 4 : 1;
    const auto note = [&](const Values& values) {
        for (const Value& value : values)
            widest = std::max(widest, value.is_vector() ? size_of(value.element()) : 1);
    };
    for_each_node(loop, [&](const Node& node) {
        note(node.operands);
        note(node.results);
        for (const Region& region : node.regions)
            note(region.yields);
    });
    const auto* walk = loop.as<Walk>();
    const bool keeps_positions =
        walk != nullptr && std::ranges::any_of(walk->folds, gives_position, &Fold::combiner);
    return keeps_positions ? 8 : widest;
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
    std::size_t nodes = 0;
    std::size_t carried = 0;
    std::size_t wanted = walk.as<Walk>()->order == Order::Any && !walk.results.empty() ? 4 : 1;
    for_each_node(walk, [&](const Node& node) {
        ++nodes;
        if (const auto* loop = node.as<Loop>()) {
            carried = std::max(carried, node.results.size());
            wanted = std::max(wanted, loop->breaks ? 2 : most);
        } else if (const auto* apply = node.as<Apply>();
                   apply != nullptr && is_math_call(apply->op, node.result().element())) {
            wanted = most;
        }
    });
    if (carried > 0)
        wanted = std::min(wanted, static_cast<std::size_t>(isa.vector_registers) / 2 / carried);
    return static_cast<int>(std::bit_floor(
        std::clamp<std::size_t>(max_unrolled_nodes / nodes, 1, std::max<std::size_t>(wanted, 1))));
}

/// Builds an expression for the cycles of one vector, with the trip counts known before the walk.
class Estimator {
public:
    Estimator(Builder& builder, const Node& walk)
        : builder_(builder), outside_(free_values(walk)) {}

    Value cycles(const Region& region, double fixed) {
        Value variable = real(-0.0);
        for (const Node& node : region.nodes) {
            if (node.is<Loop>() && is_known(node.operands[0]) && is_known(node.operands[1])) {
                Value trips = builder_.apply(Op::Sub, {node.operands[1], node.operands[0]});
                if (node.as<Loop>()->breaks)
                    trips = builder_.apply(Op::Min, {trips, Value::index(most_trips_before_break)});
                variable = add(variable, times(trips, cycles(node.body(), 0.5)));
            } else if (node.is<If>() && contains<Loop>(node)) {
                for (const Region& side : node.regions)
                    variable = add(variable, cycles(side, 0));
            } else {
                fixed += cost_of(node);
            }
        }
        return add(variable, real(fixed));
    }

    Value times(const Value& count, const Value& cost) {
        return builder_.apply(Op::Mul, {builder_.cast(count, ScalarType::F64), cost});
    }

    static Value real(double number) { return Value::real(ScalarType::F64, number); }

private:
    Value add(const Value& a, const Value& b) { return builder_.apply(Op::Add, {a, b}); }

    bool is_known(const Value& value) const {
        return value.is_constant() || std::ranges::count(outside_, value) != 0;
    }

    Builder& builder_;
    Values outside_;
};

/// Empty if it is known to be too short for threads.
Values estimate_time(Builder& builder, const Node& node, const Value& iterations, double lanes) {
    Estimator estimator(builder, node);
    const Value cycles =
        estimator.cycles(node.body(), 0.5 * static_cast<double>(node.body().yields.size()));
    const Value per_iteration =
        builder.apply(Op::Div, {cycles, Estimator::real(lanes * cycles_per_nanosecond)});
    const Value nanoseconds = estimator.times(iterations, per_iteration);
    nanoseconds.suggest_name("nanoseconds");
    const bool is_short =
        nanoseconds.is_constant() && nanoseconds.as_real() < rt::threading_threshold_ns;
    return is_short ? Values() : Values{nanoseconds};
}

/// A store to what the walk has not loaded would first read the line that it overwrites.
void allow_streaming(Region& body) {
    ValueSet loaded;
    for_each_node(body, [&](const Node& node) {
        if (node.is<Load>())
            loaded.insert(node.operands[0]);
    });
    for (Node& node : body.nodes)
        if (auto* store = node.as<Store>())
            store->may_stream = !loaded.contains(node.operands[0]);
}

void schedule_pairs(Builder& builder, Node& node, const Isa& isa) {
    const int lanes = node.as<PairSums>()->lanes = isa.vector_bytes / widest_element(node);
    const Value count =
        builder.cast(builder.extent(node.operands[0].type().shape[0]), ScalarType::F64);
    node.operands =
        join(node.operands,
             estimate_time(builder, node, builder.apply(Op::Mul, {count, count}), 2.0 * lanes));
}

void schedule_walk(Builder& builder, Node& node, const Isa& isa) {
    Walk& walk = *node.as<Walk>();
    walk.lanes = isa.vector_bytes / widest_element(node);
    if (const int capacity = pair_capacity(node); capacity != 0) {
        const int fewest = walk.order == Order::Pairwise ? rt::pairwise_lanes : walk.lanes;
        walk.vectors = std::max(capacity, fewest) / walk.lanes;
        walk.is_one_span = true;
        return;
    }
    walk.vectors = vectors_per_iteration(node, isa);
    // NumPy's tree takes its terms eight at a time, and its short leaves would waste wide tiles.
    if (walk.order == Order::Pairwise)
        walk.vectors = std::max(std::min(walk.vectors, 2), rt::pairwise_lanes / walk.lanes);

    const std::optional<std::int64_t> count = walk.count.constant();
    if (count) {
        while (walk.vectors > 1 &&
               walk.lanes * walk.vectors / 2 >= std::max<std::int64_t>(*count, 8))
            walk.vectors /= 2;
        walk.is_one_span = *count <= std::int64_t{walk.lanes} * walk.vectors;
    }
    if (walk.is_one_span || walk.order == Order::Sequential ||
        (count && rt::left_subtree(walk.order, *count) == 0))
        return;
    node.operands = estimate_time(builder, node, builder.extent(walk.count), walk.lanes);
    if (!node.operands.empty())
        allow_streaming(node.body());
}

} // namespace

void run_schedule(Function& function, const Target& target) {
    for_each_region(function.body, [&](Region& region) {
        Builder builder;
        builder.open(region.parameters);
        for (Node& node : region.nodes) {
            builder.location = node.location;
            if (node.is<Walk>() && !node.as<Walk>()->stays_scalar)
                schedule_walk(builder, node, target.isa);
            else if (node.is<PairSums>())
                schedule_pairs(builder, node, target.isa);
            builder.append(std::move(node));
        }
        region = builder.close(region.yields);
    });
}

} // namespace kiln::passes
