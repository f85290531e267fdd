// Works out ahead, on vectors, where a loop in order is going to store.
//
//   loop i { bins[p(i)] += v(i) }   =>   loop strip { walk j { places[j] = p(strip + j) }
//                                                     loop j { bins[places[j]] += v(strip + j) } }
//
// Scalars would take longer over it, and each load would wait to learn where the last store went.
#include "ir/footprint.h"
#include "ir/index_algebra.h"
#include "ir/rewriter.h"
#include "ir/traversal.h"
#include "passes/cost.h"
#include "passes/nests/short_loops.h"
#include "passes/passes.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// Less would not repay a store and a load.
constexpr double least_cost = 3;
/// Bounds the stack that the strips take.
constexpr std::size_t most_values = 8;

/// The start of a loop's body, which needs nothing of earlier iterations.
struct Lead {
    std::span<const Node> nodes;
    Values kept; // what it gives the rest, where that is worth keeping
};

bool scatters(IndexAlgebra& algebra, const Node& node) {
    return node.is<Loop>() && !node.as<Loop>()->breaks && node.results.empty() &&
           !is_short(algebra.of(node.operands[1]) - algebra.of(node.operands[0])) &&
           !contains<Loop, Walk, Bind, Alternate>(node.body()) &&
           any_node(node, [&](const Node& inner) {
               return inner.is<Store>() && !algebra.cannot_wrap(algebra.of(inner.operands[1]));
           });
}

Lead lead_of(IndexAlgebra& algebra, const Node& loop) {
    const Values written = written_buffers(loop);
    const std::vector<Node>& nodes = loop.body().nodes;
    const auto rest = std::ranges::find_if_not(nodes, [&](const Node& node) {
        return node.is<Apply>() || node.is<ExtentValue>() ||
               (node.is<Load>() && !std::ranges::contains(written, node.operands[0]));
    });
    ValueSet wanted;
    for (const Node& node : std::span(rest, nodes.end()))
        wanted.insert_range(free_values(node));
    Lead lead{{nodes.begin(), rest}, {}};
    ValueMap<double> costs;
    for (const Node& node : lead.nodes) {
        const Value& value = node.result();
        double cost = node.is<Apply>() && !algebra.sees_through(value) ? cost_of(node) : 0;
        for (const Value& operand : node.operands)
            cost += costs[operand];
        const bool is_kept = cost >= least_cost && wanted.contains(value) &&
                             value.element() != ScalarType::Bool && lead.kept.size() < most_values;
        if (is_kept)
            lead.kept.push_back(value);
        costs[value] = is_kept ? 0 : cost;
    }
    return lead;
}

class Stripper : public Rewriter {
public:
    Stripper(Builder& builder, IndexAlgebra& algebra, const Function& function)
        : Rewriter(builder), algebra_(algebra), symbols_(function) {}

private:
    Values rewrite(const Node& node) override {
        const bool has_elements = node.is<Walk>() && node.as<Walk>()->spread != Spread::Threads;
        const llvm::SaveAndRestore inside(is_per_element_, is_per_element_ || has_elements);
        const Lead lead =
            !is_per_element_ && scatters(algebra_, node) ? lead_of(algebra_, node) : Lead();
        if (lead.kept.empty())
            return copy(node);
        Builder& b = builder();
        const Value begin = mapped(node.operands[0]);
        const Value end = mapped(node.operands[1]);
        const Value width = Value::index(max_stack_elements);
        const Value trips = b.select(b.apply(Op::Lt, {begin, end}), b.apply(Op::Sub, {end, begin}),
                                     Value::index(0));
        const Value strips = b.divided_up(trips, width);
        const Value strip(Type::scalar(ScalarType::I64), "strip");
        b.open({strip});
        const Value first = b.apply(Op::Add, {begin, b.apply(Op::Mul, {strip, width})});
        add_strip(node, lead, first,
                  symbols_.bind(b, "strip_length",
                                b.apply(Op::Min, {width, b.apply(Op::Sub, {end, first})}),
                                max_stack_elements));
        return b.loop(*node.as<Loop>(), Value::index(0), strips, {}, b.close());
    }

    void add_strip(const Node& loop, const Lead& lead, const Value& first, const Extent& length) {
        Builder& b = builder();
        const Value& counter = loop.body().parameters[0];
        ValueMap<Value> buffers;
        for (const Value& value : lead.kept) {
            buffers[value] =
                b.make(Allocate{}, {}, Type::buffer(value.element(), {max_stack_elements}));
            buffers[value].suggest_name("ahead");
        }
        b.walk({{length}, {}, Order::Any, {{"indices", loop.location}}}, [&](const Value& i) {
            map(counter, b.apply(Op::Add, {first, i}));
            for (const Node& node : lead.nodes)
                inline_node(node);
            for (const Value& value : lead.kept)
                b.store(buffers[value], i, mapped(value));
            return Values();
        });
        const Value end = b.extent(length);
        const Value i = counter.twin();
        b.open({i});
        map(counter, b.apply(Op::Add, {first, i}));
        for (const Node& node : loop.body().nodes) {
            if (!node.results.empty() && buffers.contains(node.result()))
                map(node.result(), b.load(buffers[node.result()], i));
            else
                inline_node(node);
        }
        b.loop({}, Value::index(0), end, {}, b.close());
    }

    IndexAlgebra& algebra_;
    SymbolSupply symbols_;
    bool is_per_element_ = false;
};

} // namespace

void run_index_strips(Function& function, const Target& /*target*/) {
    IndexAlgebra algebra(function.body);
    if (any_node(function.body, [&](const Node& node) { return scatters(algebra, node); }))
        rewrite_with<Stripper>(function.body, algebra, function);
}

} // namespace kiln::passes
