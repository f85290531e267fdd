// Cuts the loops of a walk that go down the columns of a matrix into bands of a few rows.
//
//   walk [n] { j -> loop i in 0..m { s + a[i * n + j] } }
//     =>   loop band { walk [n] { j -> sums[j] = loop i in band { s + a[i * n + j] } } }
//
// Memory is then read along a few rows at once, and not a few lines from every row. Each sum goes
// on where the band before left it, so its order stays. A loop that needs the result of another, as
// a variance needs its mean, belongs to a later round of bands.
#include "ir/traversal.h"
#include "ir/variation.h"
#include "passes/nests/index_rewriter.h"
#include "passes/nests/short_loops.h"
#include "passes/outer_nodes.h"
#include "passes/passes.h"

#include <algorithm>
#include <limits>
#include <map>

namespace kiln::passes {
namespace {

using namespace ir;

/// The hardware follows about so many streams.
constexpr std::int64_t least_height = 8;
/// A band of short rows is taller, to repay the visit to the sums.
constexpr std::int64_t band_bytes = 16 << 10;
/// Each round starts as a copy of all before it, so this keeps the pass linear.
constexpr int max_rounds = 8;

/// The loops directly in a walk, which have the same bounds.
struct Descent {
    Extent begin;
    Extent end;
    int element_size = 0; // of the matrix
    int rounds = 0;
    /// The first round that has all of each node's operands. What has none runs after the last.
    std::map<const Node*, int> round_of;

    bool finishes(const Node& node) const { return round_of.at(&node) >= rounds; }
};

constexpr int no_round = std::numeric_limits<int>::max();

/// 0 unless it loads along the lanes, from another row in each iteration.
int size_of_rows_read(IndexAlgebra& algebra, const Node& walk, const Node& loop) {
    const Variation along(algebra, walk.body(), walk.body().parameters[0]);
    const Variation down(algebra, loop.body(), loop.body().parameters[0]);
    const Node* load = find_node(loop, [&](const Node& node) {
        const std::optional<Extent> pitch =
            node.is<Load>() ? down.stride(node.operands[1]) : std::nullopt;
        return pitch && !is_short(*pitch) && along.stride(node.operands[1]) == 1;
    });
    return load != nullptr ? size_of(load->result().element()) : 0;
}

std::optional<Descent> find_descent(IndexAlgebra& algebra, const Node& walk) {
    algebra.learn(walk);
    Descent descent;
    ValueMap<int> known_from;
    for (const Node& node : walk.body().nodes) {
        int& round = descent.round_of[&node] = contains<Store>(node) ? no_round : 0;
        for (const Value& used : free_values(node))
            round = std::max(round, known_from[used]);
        if (!node.is<Loop>()) {
            if (contains<Loop>(node))
                return std::nullopt;
            for (const Value& changed : join(written_buffers(node), node.results))
                known_from[changed] = round;
            continue;
        }
        const Extent begin = algebra.of(node.operands[0]);
        const Extent end = algebra.of(node.operands[1]);
        const bool agrees =
            descent.element_size == 0 || (begin == descent.begin && end == descent.end);
        const int size = size_of_rows_read(algebra, walk, node);
        if (!agrees || size == 0 || node.as<Loop>()->breaks || contains<Loop>(node.body()) ||
            round >= max_rounds || !algebra.is_extent(end - begin) || !algebra.is_extent(begin) ||
            (end - begin).constant().value_or(band_bytes) <= 4 * least_height)
            return std::nullopt;
        descent.begin = begin;
        descent.end = end;
        descent.element_size = size;
        descent.rounds = std::max(descent.rounds, round + 1);
        for (const Value& result : node.results)
            known_from[result] = round + 1;
    }
    return descent.element_size != 0 ? std::optional(descent) : std::nullopt;
}

/// Makes plain loops of the folds inside a walk that may run in index order.
class InnerLoops : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Values rewrite(const Node& node) override {
        const auto* walk = node.as<Walk>();
        return walk != nullptr && runs_in_index_order(*walk, false)
                   ? as_loop(builder(), *this, node)
                   : copy(node);
    }
};

class Bander : public Rewriter {
public:
    Bander(Builder& builder, SymbolSupply& symbols, const Node& walk, const Descent& descent)
        : Rewriter(builder), symbols_(symbols), walk_(walk), descent_(descent),
          uses_(count_uses(walk.body())) {}

    void add_rounds() {
        Builder& b = builder();
        const Value row_bytes = b.extent(walk_.as<Walk>()->count() * descent_.element_size + 1);
        const Value fitting = b.apply(Op::Quotient, {Value::index(band_bytes), row_bytes});
        height_ =
            symbols_.bind(b, "band_rows", b.apply(Op::Max, {fitting, Value::index(least_height)}));
        const Value rows =
            b.apply(Op::Max, {b.extent(descent_.end - descent_.begin), Value::index(1)});
        bands_ = symbols_.bind(b, "bands", b.divided_up(rows, b.extent(height_)));
        for (const Node& node : walk_.body().nodes)
            for (const Value& result : node.is<Loop>() ? node.results : Values())
                sums_.emplace(result, buffer_for(result));
        for (int round = 0; round < descent_.rounds; ++round)
            add_bands(round);
    }

private:
    struct Band {
        Value is_first;
        Value is_last;
        Value top;
        Value rows;
    };

    void add_bands(int round) {
        Builder& b = builder();
        const Value count = b.extent(bands_);
        const Value number(Type::scalar(ScalarType::I64), "band");
        b.open({number});
        const Value height = b.extent(height_);
        const Value top =
            b.apply(Op::Add, {b.extent(descent_.begin), b.apply(Op::Mul, {number, height})});
        const Band band = {
            b.apply(Op::Eq, {number, Value::index(0)}),
            b.apply(Op::Eq, {number, b.extent(bands_ - 1)}), top,
            b.apply(Op::Min, {height, b.apply(Op::Sub, {b.extent(descent_.end), top})})};
        b.walk(*walk_.as<Walk>(), [&](const Value& position) {
            add_band(round, band, position);
            return Values();
        });
        b.loop({}, Value::index(0), count, {}, b.close());
    }

    /// An array that the walk only fills can hold the running values until the last band.
    Value buffer_for(const Value& running) {
        const Type type = Type::buffer(storage_type(running.element()), walk_.as<Walk>()->domain);
        for (const Node& node : walk_.body().nodes) {
            if (node.is<Store>() && node.operands[0].type() == type &&
                node.operands[1] == walk_.body().parameters[0] && uses_.at(node.operands[0]) == 1 &&
                taken_.insert(node.operands[0]).second)
                return node.operands[0];
        }
        Value buffer = builder().make(Allocate{}, {}, type);
        buffer.suggest_name("running");
        return buffer;
    }

    void add_band(int round, const Band& band, const Value& position) {
        Builder& b = builder();
        map(walk_.body().parameters[0], position);
        std::vector<const Node*> loops;
        Values running;
        for (const Node& node : walk_.body().nodes) {
            const int its_round = descent_.round_of.at(&node);
            if (its_round > round)
                continue;
            if (!node.is<Loop>()) {
                inline_node(node);
            } else if (its_round < round) {
                map(node.results, kept(node.results, position));
            } else {
                loops.push_back(&node);
                running.append_range(node.results);
            }
        }
        b.open();
        map(running, resume(loops, band, b.close(kept(running, position))));
        const auto keep = [&] {
            for (const Value& result : running)
                b.store(sums_[result], position, mapped(result));
        };
        if (round + 1 < descent_.rounds)
            return keep();
        b.open();
        for (const Node& node : walk_.body().nodes)
            if (descent_.finishes(node))
                inline_node(node);
        Region finished = b.close();
        b.open();
        keep();
        b.branch(band.is_last, std::move(finished), b.close());
    }

    Values kept(const Values& results, const Value& position) {
        Builder& b = builder();
        Values values;
        for (const Value& result : results)
            values.push_back(b.cast(b.load(sums_[result], position), result.element()));
        return values;
    }

    /// The loops of a round become one, which reads each row once and overlaps their chains.
    Values resume(std::span<const Node* const> loops, const Band& band, Region reload) {
        Builder& b = builder();
        Region begin;
        for (const Node* loop : loops)
            begin.yields.append_range(mapped(loop->operands_from(2)));
        const Values starts = b.branch(band.is_first, std::move(begin), std::move(reload));
        const Value counter(Type::scalar(ScalarType::I64));
        const Values carried = twins(starts);
        b.open(join({counter}, carried));
        const Value row = b.apply(Op::Add, {band.top, counter});
        Values next;
        for (const Node* loop : loops)
            next.append_range(inline_region(
                loop->body(),
                join({row}, std::span(carried).subspan(next.size(), loop->results.size()))));
        return b.loop({}, Value::index(0), band.rows, starts, b.close(next));
    }

    SymbolSupply& symbols_;
    const Node& walk_;
    const Descent& descent_;
    ValueMap<int> uses_;
    ValueMap<Value> sums_;
    ValueSet taken_;
    Extent height_;
    Extent bands_;
};

bool may_have_bands(const Node& node) {
    return node.is_open_map() && !is_short(node.as<Walk>()->count()) &&
           contains<Loop, Walk>(node.body()) &&
           !contains<Bind, Allocate, ThreadPart, Intrinsic, LanePairs, Product>(node);
}

} // namespace

void run_bands(Function& function, const Target& /*target*/) {
    IndexAlgebra algebra(function.body);
    SymbolSupply symbols(function);
    replace_outer_nodes(function.body, [&](Builder& builder, const Node& node) {
        if (!may_have_bands(node))
            return false;
        Node plain = node;
        rewrite_with<InnerLoops>(plain.body());
        const std::optional<Descent> descent =
            contains<Walk>(plain.body()) ? std::nullopt : find_descent(algebra, plain);
        if (descent)
            Bander(builder, symbols, plain, *descent).add_rounds();
        return descent.has_value();
    });
}

} // namespace kiln::passes
