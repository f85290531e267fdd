#include "passes/nests/short_loops.h"

#include "ir/best_term.h"
#include "ir/folding.h"
#include "ir/traversal.h"
#include "passes/cost.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// Each fold runs as its value so far, and then the position where that was found.
Values starts_of(const Node& walk) {
    Values starts;
    for (const auto [fold, term] : llvm::zip(walk.as<Walk>()->folds, walk.body().yields))
        starts = join(starts, Values{identity_of(fold.combiner, term.element()), Value::index(0)});
    return starts;
}

Values advance(Builder& b, const Walk& walk, Values running, const Values& terms,
               const Value& position) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
        const Combiner combiner = walk.folds[i].combiner;
        Value& best = running[2 * i];
        if (gives_position(combiner))
            keep_best(b, combiner, best, running[2 * i + 1], terms[i], position);
        else
            best = b.apply(operation_of(combiner, best.element()), {best, terms[i]});
    }
    return running;
}

Values results_of(const Walk& walk, const Values& running) {
    Values results;
    for (const Fold& fold : walk.folds)
        results.push_back(running[2 * results.size() + (gives_position(fold.combiner) ? 1 : 0)]);
    return results;
}

/// Takes `count` terms from `first` on. It counts positions from there, in the type of their start.
Values add_loop(Builder& b, Rewriter& rewriter, const Node& walk, const Value& first,
                const Value& count, const Values& starts) {
    const Values running = twins(starts);
    const Value counter(Type::scalar(ScalarType::I64), "j");
    b.open(join({counter}, running));
    const Values terms =
        rewriter.inline_region(walk.body(), Values{b.apply(Op::Add, {first, counter})});
    const Value position = starts.empty() ? counter : b.cast(counter, starts[1].element());
    Region body = b.close(advance(b, *walk.as<Walk>(), running, terms, position));
    return b.loop({}, Value::index(0), count, starts, std::move(body));
}

/// Each term has a lane to itself. NumPy joins neighbours, and the blocked order halves.
Value join_lanes(Builder& builder, Order order, Combiner combiner, Values lanes) {
    const ScalarType type = lanes[0].element();
    lanes.resize(max_short_count, identity_of(combiner, type));
    for (std::size_t width = lanes.size() / 2; width > 0; width /= 2)
        for (std::size_t i = 0; i < width; ++i)
            lanes[i] =
                builder.apply(operation_of(combiner, type),
                              order == Order::Pairwise ? Values{lanes[2 * i], lanes[2 * i + 1]}
                                                       : Values{lanes[i], lanes[i + width]});
    return lanes[0];
}

class ShortLoopUnroller : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Values rewrite(const Node& node) override {
        constexpr double max_unrolled_cost = 1000;
        const auto* walk = node.as<Walk>();
        const bool is_inner = in_undecided_walk_;
        const llvm::SaveAndRestore inside(
            in_undecided_walk_, walk != nullptr ? walk->spread == Spread::Undecided : is_inner);
        const std::optional<std::int64_t> trips = is_inner ? trips_of(node) : std::nullopt;
        if (!trips || contains<Bind>(node))
            return copy(node);
        const bool stays_small =
            is_short(*trips) &&
            static_cast<double>(*trips) * cost_after_unrolling(node.body()) <= max_unrolled_cost;
        if (!stays_small && (walk != nullptr || !has_a_branch_per_trip(node, *trips)))
            return copy(node);
        return walk != nullptr ? unrolled(builder(), *this, node)
                               : inline_iterations(node, 0, *trips);
    }

    /// The loops that users wrote were unrolled earlier.
    static std::optional<std::int64_t> trips_of(const Node& node) {
        if (const auto* walk = node.as<Walk>())
            return walk->count().constant();
        const auto* loop = node.as<Loop>();
        const bool is_fold = loop != nullptr && !loop->origins.empty() && !loop->breaks &&
                             node.operands[0] == Value::index(0) && node.operands[1].is_constant();
        return is_fold ? std::optional(node.operands[1].as_integer()) : std::nullopt;
    }

    /// As a fold over a stack has. Each copy of its body then keeps only one.
    static bool has_a_branch_per_trip(const Node& loop, std::int64_t trips) {
        std::int64_t tests = 1;
        for_each_node(loop, [&](const Node& node) {
            tests += node.is<Apply>() && node.as<Apply>()->op == Op::Eq &&
                             node.operands[0] == loop.body().parameters[0] &&
                             node.operands[1].is_constant()
                         ? 1
                         : 0;
        });
        return tests >= trips;
    }

    static double cost_after_unrolling(const Region& region) {
        double cost = 0;
        for (const Node& node : region.nodes) {
            const std::optional<std::int64_t> trips = trips_of(node);
            cost += trips && is_short(*trips)
                        ? static_cast<double>(*trips) * cost_after_unrolling(node.body())
                        : cost_of(node);
        }
        return cost;
    }

    bool in_undecided_walk_ = false;
};

} // namespace

void unroll_short_loops(Region& body) {
    rewrite_with<ShortLoopUnroller>(body);
}

bool is_short(const Extent& count) {
    return count.constant().value_or(max_short_count + 1) <= max_short_count;
}

bool runs_in_index_order(const Walk& walk, bool is_below_eight) {
    return walk.order == Order::Any || walk.order == Order::Sequential ||
           (walk.order == Order::Pairwise && is_below_eight);
}

Values as_loop(Builder& builder, Rewriter& rewriter, const Node& walk) {
    const Walk& header = *walk.as<Walk>();
    return results_of(header, add_loop(builder, rewriter, walk, Value::index(0),
                                       builder.extent(header.count()), starts_of(walk)));
}

Values as_nested_loops(Builder& b, Rewriter& rewriter, const Node& walk) {
    constexpr std::int64_t longest_run = std::int64_t{1} << 30;
    const Walk& header = *walk.as<Walk>();
    if (header.folds.size() != 1 || !gives_position(header.folds[0].combiner) ||
        size_of(walk.body().yields[0].element()) > 4)
        return as_loop(b, rewriter, walk);
    const Value count = b.extent(header.count());
    const Value runs = b.divided_up(count, Value::index(longest_run));
    const Values starts = starts_of(walk);
    const Values running = twins(starts);
    const Value run(Type::scalar(ScalarType::I64), "run");
    b.open(join({run}, running));
    const Value first = b.apply(Op::Mul, {run, Value::index(longest_run)});
    const Value length =
        b.apply(Op::Min, {b.apply(Op::Sub, {count, first}), Value::index(longest_run)});
    const Value none = Value::integer(ScalarType::I32, -1);
    const Values found = add_loop(b, rewriter, walk, first, length, {running[0], none});
    const Value position = b.select(b.apply(Op::Eq, {found[1], none}), running[1],
                                    b.apply(Op::Add, {first, b.cast(found[1], ScalarType::I64)}));
    return results_of(header,
                      b.loop({}, Value::index(0), runs, starts, b.close({found[0], position})));
}

Values unrolled(Builder& builder, Rewriter& rewriter, const Node& walk) {
    static_assert(max_short_count == rt::pairwise_lanes && max_short_count <= rt::blocked_lanes);
    const Walk& header = *walk.as<Walk>();
    const std::int64_t count = header.count().constant().value_or(0);
    Values running = starts_of(walk);
    std::vector<Values> lanes(header.folds.size());
    for (std::int64_t i = 0; i < count; ++i) {
        const Values terms = rewriter.inline_region(walk.body(), Values{Value::index(i)});
        running = advance(builder, header, running, terms, Value::index(i));
        for (const auto [column, term] : llvm::zip(lanes, terms))
            column.push_back(term);
    }
    Values results = results_of(header, running);
    if (count > 0 && !runs_in_index_order(header, count < max_short_count))
        for (const auto [result, fold, terms] : llvm::zip(results, header.folds, lanes))
            if (depends_on_order(fold.combiner, result.element()))
                result = join_lanes(builder, header.order, fold.combiner, terms);
    return results;
}

} // namespace kiln::passes
