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

/// Bounds the size of the unrolled body, and with it compile time.
constexpr std::size_t max_unrolled_nodes = 160;

int widest_element(const Node& walk) {
    int widest = std::ranges::any_of(walk.as<Walk>()->folds, gives_position) ? 8 : 1;
    for_each_node(walk, [&](const Node& node) {
        for (const Value& result : node.results)
            if (result.is_vector())
                widest = std::max(widest, size_of(result.element()));
    });
    return widest;
}

/// An inner loop is a chain of dependent operations, so it needs several vectors to fill the
/// pipelines, as many as the registers hold. A math call is cheaper by the batch.
int vectors_per_iteration(const Node& walk, const Isa& isa) {
    constexpr std::size_t most = 8;
    std::size_t nodes = 0;
    std::size_t carried = 0;
    std::size_t wanted = 1;
    for_each_node(walk, [&](const Node& node) {
        ++nodes;
        if (const auto* loop = node.as<Loop>()) {
            carried = std::max(carried, node.results.size());
            wanted = std::max(wanted, loop->breaks ? 2 : most);
        } else if (const auto* apply = node.as<Apply>();
                   apply != nullptr && info(apply->op).operands == Operands::Math) {
            wanted = std::max<std::size_t>(wanted, 4);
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
                const Value trips = builder_.apply(Op::Sub, {node.operands[1], node.operands[0]});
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

void schedule(Builder& builder, Node& node, const Isa& isa) {
    Walk& walk = *node.as<Walk>();
    walk.lanes = isa.vector_bytes / widest_element(node);
    walk.vectors = vectors_per_iteration(node, isa);
    // NumPy's tree takes its terms eight at a time, and its short leaves would waste wide tiles.
    if (walk.order == Order::Pairwise)
        walk.vectors = std::max(std::min(walk.vectors, 2), rt::pairwise_lanes / walk.lanes);

    const std::optional<std::int64_t> count = walk.count.constant();
    if (count)
        while (walk.vectors > 1 &&
               walk.lanes * walk.vectors / 2 >= std::max<std::int64_t>(*count, 8))
            walk.vectors /= 2;
    if (walk.order == Order::Sequential || (count && rt::left_subtree(walk.order, *count) == 0))
        return;
    Estimator estimator(builder, node);
    const Value cycles = estimator.cycles(node.body(), static_cast<double>(walk.folds.size()));
    const Value per_element =
        builder.apply(Op::Div, {cycles, Estimator::real(walk.lanes * cycles_per_nanosecond)});
    const Value nanoseconds = estimator.times(builder.extent(walk.count), per_element);
    if (!nanoseconds.is_constant() || nanoseconds.as_real() >= rt::threading_threshold_ns)
        node.operands = {nanoseconds};
}

} // namespace

void run_schedule(Function& function, const Isa& isa) {
    for_each_region(function.body, [&](Region& region) {
        Builder builder;
        builder.open(region.parameters);
        for (Node& node : region.nodes) {
            builder.location = node.location;
            if (node.is<Walk>())
                schedule(builder, node, isa);
            builder.append(std::move(node));
        }
        region = builder.close(region.yields);
    });
}

} // namespace kiln::passes
