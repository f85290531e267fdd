// Cuts the loops of a walk that go down the columns of a matrix into bands of a few rows.
//
//   walk [n] { j -> loop i in 0..m { s + a[i * n + j] } }
//     =>   loop band { walk [n] { j -> sums[j] = loop i in band { s + a[i * n + j] } } }
//
// Memory is then read along a few rows at once, and not a few lines from every row. Each sum goes
// on where the band before left it, so its order stays.
#include "ir/traversal.h"
#include "ir/variation.h"
#include "passes/nests/index_rewriter.h"
#include "passes/nests/short_loops.h"
#include "passes/outer_nodes.h"
#include "passes/passes.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// The hardware follows about so many streams.
constexpr std::int64_t least_height = 8;
/// A band of short rows is taller, to repay the visit to the sums.
constexpr std::int64_t band_bytes = 16 << 10;

/// The loops directly in a walk, which have the same bounds and do not need each other's results.
struct Descent {
    Extent begin;
    Extent end;
    int element_size = 0;            // of the matrix
    std::vector<const Node*> finish; // what stores, or needs their results
};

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
    ValueSet later;
    for (const Node& node : walk.body().nodes) {
        if (!node.is<Loop>()) {
            if (contains<Loop>(node))
                return std::nullopt;
            if (uses_any(node, later) || contains<Store>(node)) {
                descent.finish.push_back(&node);
                later.insert_range(join(written_buffers(node), node.results));
            }
            continue;
        }
        const Extent begin = algebra.of(node.operands[0]);
        const Extent end = algebra.of(node.operands[1]);
        const bool agrees =
            descent.element_size == 0 || (begin == descent.begin && end == descent.end);
        const int size = size_of_rows_read(algebra, walk, node);
        if (!agrees || size == 0 || node.as<Loop>()->breaks || contains<Store, Loop>(node.body()) ||
            uses_any(node, later) || !algebra.is_extent(end - begin) || !algebra.is_extent(begin) ||
            (end - begin).constant().value_or(band_bytes) <= 4 * least_height)
            return std::nullopt;
        descent.begin = begin;
        descent.end = end;
        descent.element_size = size;
        later.insert_range(node.results);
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

    void add_bands() {
        Builder& b = builder();
        const Walk& header = *walk_.as<Walk>();
        const Value row_bytes = b.extent(header.count() * descent_.element_size + 1);
        const Value fitting = b.apply(Op::Quotient, {Value::index(band_bytes), row_bytes});
        const Extent height =
            symbols_.bind(b, "band_rows", b.apply(Op::Max, {fitting, Value::index(least_height)}));
        const Value rows =
            b.apply(Op::Max, {b.extent(descent_.end - descent_.begin), Value::index(1)});
        const Value last =
            b.apply(Op::Quotient, {b.apply(Op::Sub, {rows, Value::index(1)}), b.extent(height)});
        const Extent bands = symbols_.bind(b, "bands", b.apply(Op::Add, {last, Value::index(1)}));
        for (const Node& node : walk_.body().nodes)
            for (const Value& result : node.is<Loop>() ? node.results : Values())
                sums_.emplace(result, buffer_for(result));

        const Value end = b.extent(bands);
        const Value band(Type::scalar(ScalarType::I64), "band");
        b.open({band});
        is_first_ = b.apply(Op::Eq, {band, Value::index(0)});
        is_last_ = b.apply(Op::Eq, {band, last});
        top_ = b.apply(Op::Add,
                       {b.extent(descent_.begin), b.apply(Op::Mul, {band, b.extent(height)})});
        rows_ =
            b.apply(Op::Min, {b.extent(height), b.apply(Op::Sub, {b.extent(descent_.end), top_})});
        b.walk(header, [&](const Value& position) {
            add_band(position);
            return Values();
        });
        b.loop({}, Value::index(0), end, {}, b.close());
    }

private:
    /// An array that the walk only fills can hold the running values until the last band.
    Value buffer_for(const Value& running) {
        const Type type = Type::buffer(storage_type(running.element()), walk_.as<Walk>()->domain);

        for (const Node* node : descent_.finish) {
            if (node->is<Store>() && node->operands[0].type() == type &&
                node->operands[1] == walk_.body().parameters[0] &&
                uses_.at(node->operands[0]) == 1 && taken_.insert(node->operands[0]).second)
                return node->operands[0];
        }
        Value buffer = builder().make(Allocate{}, {}, type);
        buffer.suggest_name("running");
        return buffer;
    }

    void add_band(const Value& position) {
        Builder& b = builder();
        map(walk_.body().parameters[0], position);
        Values running;
        for (const Node& node : walk_.body().nodes) {
            if (node.is<Loop>()) {
                map(node.results, resume(node, position));
                running = join(std::move(running), node.results);
            } else if (!std::ranges::contains(descent_.finish, &node)) {
                inline_node(node);
            }
        }
        b.open();
        for (const Node* node : descent_.finish)
            inline_node(*node);
        Region finished = b.close();
        b.open();
        for (const Value& result : running)
            b.store(sums_[result], position, mapped(result));
        b.branch(is_last_, std::move(finished), b.close());
    }

    Values resume(const Node& loop, const Value& position) {
        Builder& b = builder();
        b.open();
        Values kept;
        for (const Value& result : loop.results)
            kept.push_back(b.cast(b.load(sums_[result], position), result.element()));
        Region later = b.close(kept);
        const Values starts =
            b.branch(is_first_, {{}, {}, mapped(loop.operands_from(2))}, std::move(later));
        Values parameters = twins(loop.body().parameters);
        b.open(parameters);
        parameters[0] = b.apply(Op::Add, {top_, parameters[0]});
        return b.loop({}, Value::index(0), rows_, starts,
                      b.close(inline_region(loop.body(), parameters)));
    }

    SymbolSupply& symbols_;
    const Node& walk_;
    const Descent& descent_;
    ValueMap<int> uses_;
    ValueMap<Value> sums_;
    ValueSet taken_;
    Value is_first_;
    Value is_last_;
    Value top_;
    Value rows_;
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
            Bander(builder, symbols, plain, *descent).add_bands();
        return descent.has_value();
    });
}

} // namespace kiln::passes
