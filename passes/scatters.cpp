// Shares out a loop that only adds integers into arrays, at whatever positions.
//
//   loop i { counts[p(i)] += v(i) }   =>   rows [shares] { loop i in share { own[p(i)] += v(i) } }
//                                          walk [bins] { counts[j] += each share's own[j] }
//
// Such sums are the same in any order. The first share adds into the array itself. A share only
// notes that a check has failed, and the loop then runs once more, in order, to report the first.
#include "ir/index_algebra.h"
#include "ir/rewriter.h"
#include "ir/traversal.h"
#include "passes/outer_nodes.h"
#include "passes/passes.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// A share has to repay waking its thread, and clearing and reading its bins.
constexpr std::int64_t least_terms = 4096;
constexpr std::int64_t terms_per_bin = 4;

class ScatterFinder {
public:
    ScatterFinder(IndexAlgebra& algebra, const Node& loop)
        : algebra_(algebra), loop_(loop), uses_(count_uses(loop.body())) {
        for_each_node(loop, [&](const Node& node) {
            if (!node.results.empty())
                makers_[node.result()] = &node;
        });
    }

    /// How many times the innermost body runs; nothing unless the loop only adds into `bins`.
    std::optional<Extent> terms(const Value& bins) {
        Extent terms = 1;
        int unpaired_loads = 0;
        const bool does_more = any_node(loop_, [&](const Node& node) {
            if (const auto* loop = node.as<Loop>()) {
                const Extent trips = algebra_.of(node.operands[1]) - algebra_.of(node.operands[0]);
                terms = terms * trips;
                return loop->breaks || !node.results.empty() || !algebra_.is_extent(trips) ||
                       !can_skip_after_checks(node.body());
            }
            if (node.is<Load>() || node.is<Store>())
                unpaired_loads += node.is<Store>() ? -1 : node.operands[0] == bins ? 1 : 0;
            if (node.is<Store>())
                return !only_adds(node);
            return !node.is<Load>() && !node.is<Apply>() && !node.is<ExtentValue>() &&
                   !node.is<If>() && !node.is<Check>();
        });
        return does_more || unpaired_loads != 0 ? std::nullopt : std::optional(terms);
    }

private:
    /// Whether all that relies on a check follows it in its own region.
    static bool can_skip_after_checks(const Region& body) {
        return std::ranges::all_of(body.nodes, [&](const Node& node) {
            return node.is<Check>() || !contains<Check>(node) ||
                   (node.is<Loop>() && &node == &body.nodes.back());
        });
    }

    bool only_adds(const Node& store) {
        const Node* sum = makers_[store.operands[2]];
        if (sum == nullptr || !sum->is<Apply>() || sum->as<Apply>()->op != Op::Add ||
            uses_[sum->result()] != 1)
            return false;
        const Node* old = makers_[sum->operands[0]];
        return old != nullptr && old->is<Load>() && uses_[old->result()] == 1 &&
               std::ranges::equal(old->operands, std::span(store.operands).first(2)) &&
               follows_directly(*old, store);
    }

    /// With no other store between them.
    static bool follows_directly(const Node& load, const Node& store, const Region& region) {
        const auto is = [](const Node& wanted) {
            return [&](const Node& node) { return &node == &wanted; };
        };
        const auto from = std::ranges::find_if(region.nodes, is(load));
        const auto to = std::find_if(from, region.nodes.end(),
                                     [](const Node& node) { return contains<Store>(node); });
        return to != region.nodes.end() && &*to == &store;
    }

    bool follows_directly(const Node& load, const Node& store) const {
        return any_node(loop_, [&](const Node& node) {
            return std::ranges::any_of(node.regions, [&](const Region& region) {
                return follows_directly(load, store, region);
            });
        });
    }

    IndexAlgebra& algebra_;
    const Node& loop_;
    ValueMap<int> uses_;
    ValueMap<const Node*> makers_;
};

/// Copies the loop into one share, whose bins lie at `offset` in the buffer that `bins` maps to.
class ShareRewriter : public Rewriter {
public:
    ShareRewriter(Builder& builder, Value bins, Value offset)
        : Rewriter(builder), bins_(std::move(bins)), offset_(std::move(offset)) {}

private:
    Values rewrite(const Node& node) override {
        if (node.operands.empty() || node.operands[0] != bins_)
            return copy(node);
        Node access{node.kind, mapped(node.operands), {}, twins(node.results), node.location};
        access.operands[1] = builder().apply(Op::Add, {offset_, access.operands[1]});
        return builder().append(std::move(access));
    }

    Value bins_;
    Value offset_;
};

/// Makes each check a branch, which runs the rest of its region or else sets the flag.
Region with_checks_noted(Region body, const Value& flag) {
    for_each_region(body, [&](Region& region) {
        for (std::size_t i = region.nodes.size(); i-- > 0;) {
            const auto check = region.nodes.begin() + static_cast<std::ptrdiff_t>(i);
            if (!check->is<Check>())
                continue;
            Region rest{
                {}, {std::move_iterator(check + 1), std::move_iterator(region.nodes.end())}, {}};
            const Node note{
                Store{}, {flag, Value::index(0), Value::index(1)}, {}, {}, check->location};
            *check = {If{},
                      {check->operands[0]},
                      {std::move(rest), {{}, {note}, {}}},
                      {},
                      check->location};
            region.nodes.resize(i + 1);
        }
    });
    return body;
}

/// Adds `count` iterations of the loop from `first` on, and returns 1 if a check fails in them.
Value add_iterations(Rewriter& rewriter, const Node& loop, const Value& first, const Value& count) {
    Builder& b = rewriter.builder();
    const Value failed = b.make(Allocate{}, {}, Type::buffer(ScalarType::I64, {1}));
    failed.suggest_name("failed");
    b.store(failed, Value::index(0), Value::index(0));
    const Value counter = loop.body().parameters[0].twin();
    b.open({counter});
    rewriter.inline_region(with_checks_noted(loop.body(), failed),
                           Values{b.apply(Op::Add, {first, counter})});
    b.loop({}, Value::index(0), count, {}, b.close());
    return b.load(failed, Value::index(0));
}

void add_totals(Builder& b, const Value& bins, const Value& others, const Origin& origin) {
    const Shape& shape = others.type().shape;
    const Value end = b.extent(shape[0]);
    const Value share(Type::scalar(ScalarType::I64), "share");
    b.open({share});
    b.walk({{shape[1]}, {}, Order::Any, {origin}}, [&](const Value& bin) {
        const Value total = b.load(bins, bin);
        const Value more = b.load(others, b.position(shape, Values{share, bin}));
        b.store(bins, bin, b.apply(Op::Add, {total, more}));
        return Values();
    });
    b.loop({}, Value::index(0), end, {}, b.close());
}

void share_out(Builder& b, SymbolSupply& symbols, const Node& loop, const Value& bins,
               const Extent& terms) {
    const Extent size = element_count(bins.type().shape);
    const Value trips = b.apply(Op::Sub, {loop.operands[1], loop.operands[0]});
    const Value repaid =
        b.apply(Op::Quotient, {b.apply(Op::Max, {b.extent(terms), Value::index(0)}),
                               b.extent(size * terms_per_bin + least_terms)});
    const Value threads = b.make(Threads{}, {}, Type::scalar(ScalarType::I64));
    const Extent shares = symbols.bind(
        b, "shares", b.apply(Op::Max, {b.apply(Op::Min, {repaid, threads}), Value::index(1)}));
    const Value portion =
        b.divided_up(b.apply(Op::Max, {trips, Value::index(0)}), b.extent(shares));
    const Extent length = symbols.bind(b, "share_length", portion);
    const Value others = b.make(Allocate{}, {}, Type::buffer(bins.element(), {shares - 1, size}));
    others.suggest_name("other_shares");

    const Origins& origins = loop.as<Loop>()->origins;
    Walk across{{shares}, {{Combiner::Max, 0}}, Order::Any, origins, Spread::Threads};
    across.remark = "integers add up in any order, so each thread fills bins of its own";
    const Values failures = b.walk(across, [&](const Value& share) {
        const Value is_first = b.apply(Op::Eq, {share, Value::index(0)});
        const Value offset = b.apply(
            Op::Mul,
            {b.apply(Op::Max, {b.apply(Op::Sub, {share, Value::index(1)}), Value::index(0)}),
             b.extent(size)});
        const Extent fresh =
            symbols.bind(b, "fresh_bins", b.select(is_first, Value::index(0), b.extent(size)));
        b.walk({{fresh}, {}, Order::Any, {}}, [&](const Value& bin) {
            b.store(others, b.apply(Op::Add, {offset, bin}), Value::number(bins.element(), 0));
            return Values();
        });
        ShareRewriter rewriter(b, bins, offset);
        const Value own = b.make(Alternate{}, {is_first, bins, others}, bins.type());
        own.suggest_name("own_bins");
        rewriter.map(bins, own);
        const Value skipped = b.apply(Op::Mul, {share, b.extent(length)});
        const Extent count = symbols.bind(
            b, "terms", b.apply(Op::Min, {b.extent(length), b.apply(Op::Sub, {trips, skipped})}),
            length);
        return Values{add_iterations(rewriter, loop, b.apply(Op::Add, {loop.operands[0], skipped}),
                                     b.extent(count))};
    });
    if (contains<Check>(loop)) {
        Node report = loop;
        report.as<Loop>()->origins.clear();
        const Value has_failed = b.apply(Op::Ne, {failures[0], Value::index(0)});
        b.branch(has_failed, {{}, {std::move(report)}, {}}, {});
    }
    add_totals(b, bins, others, {"totals", loop.location});
}

} // namespace

void run_scatters(Function& function, const Target& target) {
    IndexAlgebra algebra(function.body);
    SymbolSupply symbols(function);
    const ValueSet spread = spread_buffers(function, target.layout);
    replace_outer_nodes(function.body, [&](Builder& builder, const Node& node) {
        const Values written =
            node.is<Loop>() && !node.as<Loop>()->origins.empty() ? written_buffers(node) : Values();
        const bool may_share =
            written.size() == 1 && is_integer(written[0].element()) && !spread.contains(written[0]);
        const std::optional<Extent> terms =
            may_share ? ScatterFinder(algebra, node).terms(written[0]) : std::nullopt;
        if (!terms || terms->constant().value_or(least_terms) < least_terms)
            return false;
        share_out(builder, symbols, node, written[0], *terms);
        return true;
    });
}

} // namespace kiln::passes
