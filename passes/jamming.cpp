// Folds several rows in one loop.
//
//   rows [m] { i -> lanes [n] { s += x[i, j] } }
//     =>   rows [m / 4] { g -> lanes [n] { s0 += x[4g, j]  ..  s3 += x[4g + 3, j] } }
//
// One row's sum is a chain of dependent additions, and the turns of NumPy's tree cost as much as
// its short leaves. Several rows share those turns and overlap their chains. The copies of the body
// take each node together, so the last group may take the last row more than once.
#include "ir/rewriter.h"
#include "ir/traversal.h"
#include "passes/cost.h"
#include "passes/passes.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <bit>

namespace kiln::passes {
namespace {

using namespace ir;

/// Bounds the code that the copies add.
constexpr int most_folding_walks = 6;

int registers_for_folds(const Node& node) {
    constexpr int for_an_extreme = 3;
    const Walk& walk = *node.as<Walk>();
    const int logical_lanes = walk.order == Order::Blocked ? rt::blocked_lanes : rt::pairwise_lanes;
    int registers = 0;
    for (const auto [fold, term] : llvm::zip(walk.folds, node.body().yields))
        registers += depends_on_order(fold.combiner, term.element())
                         ? std::max(logical_lanes / walk.lanes, 1)
                     : is_float(term.element()) || gives_position(fold.combiner) ? for_an_extreme
                                                                                 : 1;
    return registers;
}

/// How many copies of a fold leave a quarter of the registers for their terms.
int copies_that_fit(const Node& walk, const Isa& isa) {
    const int fitting = isa.vector_registers * 3 / 4 / registers_for_folds(walk);
    return static_cast<int>(
        std::bit_floor(static_cast<unsigned>(std::clamp(fitting, 1, jammed_rows))));
}

bool only_folds(const Node& node) {
    const auto* walk = node.as<Walk>();
    return walk != nullptr && walk->lanes != 0 && !walk->folds.empty() && is_light(node) &&
           !contains<Store>(node);
}

bool gains_from_jamming(const Node& node, const Isa& isa) {
    const auto* walk = node.as<Walk>();
    if (walk == nullptr || walk->lanes != 0 || walk->spread != Spread::Threads ||
        !walk->folds.empty() ||
        walk->count().constant().value_or(2 * jammed_rows) < 2 * jammed_rows)
        return false;
    const std::vector<Node>& nodes = node.body().nodes;
    const auto is_scalar = [](const Node& inner) {
        return inner.is<Apply>() || inner.is<ExtentValue>() || inner.is<Load>() ||
               inner.is<Store>();
    };
    // The blocked order has chains enough of its own.
    const auto gains = [&](const Node& inner) {
        return only_folds(inner) && inner.as<Walk>()->order != Order::Blocked &&
               copies_that_fit(inner, isa) > 1;
    };
    return std::ranges::all_of(
               nodes, [&](const Node& inner) { return is_scalar(inner) || only_folds(inner); }) &&
           std::ranges::count_if(nodes, only_folds) <= most_folding_walks &&
           std::ranges::any_of(nodes, gains);
}

/// Copies the code for one row. Within a fold, it shares what an earlier row has loaded.
class RowCopier : public Rewriter {
public:
    using Rewriter::Rewriter;

    std::vector<Node>* accesses = nullptr;

private:
    Values rewrite(const Node& node) override {
        if (accesses == nullptr || (!node.is<Load>() && !node.is<Prefetch>()))
            return copy(node);
        const Values operands = mapped(node.operands);
        const auto same = std::ranges::find_if(*accesses, [&](const Node& earlier) {
            return earlier.operands == operands && earlier.is<Load>() == node.is<Load>() &&
                   (!node.is<Load>() || earlier.as<Load>()->access == node.as<Load>()->access);
        });
        return (same != accesses->end() ? *same
                                        : accesses->emplace_back(node.kind, operands,
                                                                 std::vector<Region>(), copy(node)))
            .results;
    }
};

void add_joint_fold(Builder& b, const Node& node, std::span<RowCopier> rows) {
    const Walk& single = *node.as<Walk>();
    Node joint{single, {}, {}, {}, node.location};
    Walk& walk = *joint.as<Walk>();
    walk.folds.clear();
    if (walk.order == Order::Any && !walk.is_one_span && std::ssize(rows) == jammed_rows)
        walk.vectors = 1;
    for (const Value& time : rows[0].mapped(node.operands))
        joint.operands.push_back(
            b.apply(Op::Mul, {time, Value::number(ScalarType::F64, std::ssize(rows))}));

    const Values position = twins(node.body().parameters);
    std::vector<Node> accesses;
    Values terms;
    b.open(position);
    for (RowCopier& row : rows) {
        const llvm::SaveAndRestore shared(row.accesses, &accesses);
        terms.append_range(row.inline_region(node.body(), position));
        const Values results = twins(node.results);
        row.map(node.results, results);
        joint.results.append_range(results);
        walk.folds.append_range(single.folds);
    }
    joint.regions.push_back(b.close(terms));
    b.append(std::move(joint));
}

void jam(Builder& b, SymbolSupply& symbols, const Node& node, const Isa& isa) {
    const Value count = b.extent(node.as<Walk>()->count());
    const Value last = b.apply(Op::Sub, {count, Value::index(1)});
    Node groups{node.kind, node.operands, {}, {}, node.location};
    groups.as<Walk>()->domain = {
        symbols.bind(b, "row_groups", b.divided_up(count, Value::index(jammed_rows)))};

    const Values group = twins(node.body().parameters);
    b.open(group);
    std::vector<RowCopier> rows(jammed_rows, RowCopier(b));
    const Value first = b.apply(Op::Mul, {group[0], Value::index(jammed_rows)});
    for (std::int64_t i = 0; RowCopier& row : rows)
        row.map(node.body().parameters[0],
                b.apply(Op::Min, {b.apply(Op::Add, {first, Value::index(i++)}), last}));
    for (const Node& inner : node.body().nodes) {
        const std::size_t together = inner.is<Walk>() ? copies_that_fit(inner, isa) : 1;
        for (std::size_t i = 0; i < rows.size(); i += together) {
            if (inner.is<Walk>())
                add_joint_fold(b, inner, std::span(rows).subspan(i, together));
            else
                rows[i].inline_node(inner);
        }
    }
    groups.regions.push_back(b.close());
    b.append(std::move(groups));
}

} // namespace

void run_jamming(Function& function, const Target& target) {
    SymbolSupply symbols(function);
    const auto gains = [&](const Node& node) { return gains_from_jamming(node, target.isa); };
    for_each_region(function.body, [&](Region& region) {
        if (std::ranges::none_of(region.nodes, gains))
            return;
        Builder builder;
        builder.open(region.parameters);
        for (Node& node : region.nodes) {
            builder.location = node.location;
            if (gains(node))
                jam(builder, symbols, node, target.isa);
            else
                builder.append(std::move(node));
        }
        region = builder.close(region.yields);
    });
}

} // namespace kiln::passes
