// Turns each walk into a nest of loops, and chooses the one whose iterations take the lanes.
//
//   walk [m, n] { p -> x[p] + b[p % n] }   =>   rows [m] { i -> lanes [n] { j -> x[i*n + j] + b[j]
//   } }
//
// A fold along an axis takes the lanes itself where its terms lie side by side. Where they do not,
// or the axis is short, the lanes go across the folds instead.
#include "ir/traversal.h"
#include "passes/nests/lanes.h"
#include "passes/nests/rows.h"
#include "passes/nests/short_loops.h"
#include "passes/passes.h"
#include "passes/placeholders.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// With fewer terms, joining the lanes of each fold costs more than gathering them across folds.
constexpr std::int64_t least_terms_along = 24;
constexpr std::int64_t least_folds_across = 16;

/// Copies the body of a walk whose own iterations take the lanes.
class AcrossLanes : public IndexRewriter {
public:
    using IndexRewriter::IndexRewriter;

    const Node* outer = nullptr;

private:
    Values rewrite(const Node& node) override {
        if (const auto loaded = hoisted_.find(&node); loaded != hoisted_.end())
            return {loaded->second};
        if (node.is<Walk>() || node.is<Loop>())
            hoist_loads(node);
        const auto* walk = node.as<Walk>();
        if (walk == nullptr)
            return IndexRewriter::rewrite(node);
        if (runs_in_index_order(*walk, false))
            return as_nested_loops(builder(), *this, node);
        Walk serial = *walk;
        serial.spread = Spread::Nothing;
        return builder().walk(serial, [&](const Value& position) {
            return inline_region(node.body(), {&position, 1});
        });
    }

    void hoist_loads(const Node& loop) {
        const std::vector<const Node*> loads = invariant_loads(algebra(), *outer, loop);
        if (loads.empty())
            return;
        Builder& b = builder();
        const Value runs = b.apply(
            Op::Lt, loop.is<Loop>() ? mapped(std::span(loop.operands).first(2))
                                    : Values{Value::index(0), b.extent(loop.as<Walk>()->count())});
        const Values elements = ahead_of_loop(b, runs, [&] {
            Values loaded;
            for (const Node* load : loads)
                loaded.push_back(b.load(mapped(load->operands[0]), position_of(*load)));
            return loaded;
        });
        for (const auto [load, element] : llvm::zip(loads, elements))
            hoisted_[load] = element;
    }

    std::unordered_map<const Node*, Value> hoisted_;
};

/// Takes each outermost undecided walk one step further.
class Nester {
public:
    explicit Nester(const Function& function) : algebra_(function.body), symbols_(function) {}

    /// Returns whether anything is left to decide.
    bool step(Region& region) {
        bool is_unfinished = false;
        Builder builder;
        builder.open(region.parameters);
        ValueMap<Value> replacements;
        for (Node& node : region.nodes) {
            builder.location = node.location;
            if (!node.is<Walk>() || node.as<Walk>()->spread != Spread::Undecided) {
                for (Region& inner : node.regions)
                    is_unfinished |= step(inner);
                builder.append(std::move(node));
                continue;
            }
            const Values results = decide(builder, node, is_unfinished);
            for (const auto [old, fresh] : llvm::zip_equal(node.results, results)) {
                fresh.suggest_name(old.name());
                replacements[old] = fresh;
            }
        }
        region = builder.close(region.yields);
        substitute(region, replacements);
        return is_unfinished;
    }

private:
    Values decide(Builder& builder, const Node& node, bool& is_unfinished) {
        const Walk& walk = *node.as<Walk>();
        if (const Node* versions = versions_in(node)) {
            is_unfinished = true;
            return split_versions(builder, node, *versions);
        }
        IndexRewriter rewriter(builder, algebra_);
        if (const std::optional<Extent> length =
                folds_in_any_grouping(walk) ? row_length(algebra_, node) : std::nullopt) {
            if (is_periodic(algebra_, node, *length))
                return through_rows(builder, node, *length);
            is_unfinished = true;
            if (!is_short(*length) && !walk.is_shared && transposes(algebra_, node, *length)) {
                split_into_bands(rewriter, node, *length, symbols_);
                return {};
            }
            // A short row is unrolled, which leaves the lanes to the walk over the rows.
            return split_into_rows(rewriter, node, *length,
                                   is_short(*length) && !contains<Loop, Walk>(node.body())
                                       ? Spread::Undecided
                                       : Spread::Threads);
        }
        algebra_.learn(node);
        const LaneChoice choice = choose_lanes(algebra_, node);
        if (choice.is_across)
            return across(builder, node);
        is_unfinished = true;
        if (!choice.inner_count)
            return spread(rewriter, node, Spread::Threads, choice.why_not);
        const Value is_few =
            builder.apply(Op::And, {builder.apply(Op::Lt, {builder.extent(*choice.inner_count),
                                                           Value::index(least_terms_along)}),
                                    builder.apply(Op::Le, {Value::index(least_folds_across),
                                                           builder.extent(walk.count())})});
        builder.open();
        Region few = builder.close(across(builder, node));
        builder.open();
        Region many = builder.close(spread(rewriter, node, Spread::Threads, ""));
        return builder.branch(is_few, std::move(few), std::move(many));
    }

    /// A branch between two nests that all iterations take alike. Each side wants its own lanes.
    static const Node* versions_in(const Node& walk) {
        const auto& nodes = walk.body().nodes;
        const auto branch = std::ranges::find_if(nodes, [](const Node& node) {
            return node.is<If>() && contains<Walk>(node.regions[0]) &&
                   contains<Walk>(node.regions[1]);
        });
        return branch != nodes.end() && walk.results.empty() &&
                       !defined_values(walk).contains(branch->operands[0])
                   ? &*branch
                   : nullptr;
    }

    static Values split_versions(Builder& builder, const Node& walk, const Node& branch) {
        std::vector<Region> sides;
        for (const bool truth : {true, false}) {
            Rewriter rewriter(builder);
            rewriter.map(branch.operands[0], Value::boolean(truth));
            builder.open();
            rewriter.inline_node(walk);
            sides.push_back(builder.close());
        }
        return builder.branch(branch.operands[0], std::move(sides[0]), std::move(sides[1]));
    }

    static bool folds_in_any_grouping(const Walk& walk) {
        return walk.order == Order::Any && std::ranges::none_of(walk.folds, [](const Fold& fold) {
                   return fold.bins != 0 || gives_position(fold.combiner);
               });
    }

    Values through_rows(Builder& builder, Node node, const Extent& length) {
        node.as<Walk>()->period = static_cast<int>(length.constant().value_or(1));
        algebra_.learn(node);
        return across(builder, node);
    }

    Values across(Builder& builder, const Node& node) {
        AcrossLanes rewriter(builder, algebra_);
        rewriter.outer = &node;
        return spread(rewriter, node, Spread::Lanes, "");
    }

    static Values spread(IndexRewriter& rewriter, const Node& node, Spread over,
                         std::string remark) {
        Walk walk = *node.as<Walk>();
        walk.spread = over;
        if (!contains<Walk, Product>(node.body()))
            walk.remark = std::move(remark);
        return rewriter.builder().walk(walk, [&](const Value& position) {
            return rewriter.inline_region(node.body(), {&position, 1});
        });
    }

    IndexAlgebra algebra_;
    SymbolSupply symbols_;
};

} // namespace

void run_nests(Function& function, const Target& /*target*/) {
    do {
        unroll_short_loops(function.body);
    } while (Nester(function).step(function.body));
}

} // namespace kiln::passes
