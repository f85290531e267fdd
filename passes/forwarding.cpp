// Takes what was just loaded or stored from where it still is, also from one iteration to the next.
//
//   loop t { y[t] = f(y[t - 1]) }   =>   last = y[begin - 1]  loop t { last = y[t] = f(last) }
//
// The C++ compiler cannot, since it does not know that buffers never overlap. Every store stays.
#include "ir/traversal.h"
#include "passes/nests/index_rewriter.h"
#include "passes/passes.h"
#include "passes/placeholders.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// Bounds the search for each load, and the registers that wait for one.
constexpr std::size_t most_remembered = 32;

/// A store whose element the next iteration of its loop loads.
struct Handover {
    const Node* store;
    Extent position; // of that load
};

class Forwarder : public IndexRewriter {
public:
    Forwarder(Builder& builder, IndexAlgebra& algebra, const Region& body)
        : IndexRewriter(builder, algebra) {
        for_each_node(body, [&](const Node& node) {
            if (node.is<Alternate>())
                aliases_.insert_range(join(node.results, node.operands_from(1)));
        });
    }

private:
    struct Cell {
        Value buffer;
        Extent position;
        Value element;
        int region;
    };

    Values rewrite(const Node& node) override {
        if (is_access(node) && !aliases_.contains(node.operands[0]))
            return node.is<Load>() ? rewrite_load(node) : rewrite_store(node);
        if (node.is<Bind>())
            cells_.clear();
        if (!node.is<If>() && !cells_.empty())
            for (const Value& buffer : written_buffers(node))
                std::erase_if(cells_, [&](const Cell& cell) { return cell.buffer == buffer; });
        const std::vector<Handover> handovers = handovers_in(node);
        return handovers.empty() ? copy(node) : carry(node, handovers);
    }

    Values rewrite_load(const Node& load) {
        const Extent position = algebra().of(load.operands[1]);
        for (const Cell& cell : cells_)
            if (cell.buffer == load.operands[0] && cell.position == position &&
                builder().is_open(cell.region))
                return {cell.element};
        Values loaded = copy(load);
        remember(load.operands[0], position, loaded[0]);
        return loaded;
    }

    Values rewrite_store(const Node& store) {
        const Extent position = algebra().of(store.operands[1]);
        std::erase_if(cells_, [&](const Cell& cell) {
            return cell.buffer == store.operands[0] &&
                   (cell.position - position).constant().value_or(0) == 0;
        });
        remember(store.operands[0], position, mapped(store.operands[2]));
        return copy(store);
    }

    void remember(const Value& buffer, const Extent& position, const Value& element) {
        if (cells_.size() == most_remembered)
            cells_.erase(cells_.begin());
        cells_.push_back({buffer, position, element, builder().region_id()});
    }

    /// The first iteration is sure to make each of their loads, so those can run ahead of it.
    std::vector<Handover> handovers_in(const Node& loop) {
        if (!loop.is<Loop>() || contains<Loop, Walk, Bind, Check, Allocate>(loop.body()))
            return {};
        const std::vector<Node>& nodes = loop.body().nodes;
        const Extent counter = algebra().of(loop.body().parameters[0]);
        const ValueSet inner = defined_values(loop);
        const auto is_irregular = [&](const IndexAlgebra::Atom& atom) {
            return !atom.value ||
                   (inner.contains(atom.value) && atom.value != loop.body().parameters[0]);
        };
        const Values written = written_buffers(loop);
        std::vector<Handover> found;
        for (const Node& store : nodes) {
            if (!store.is<Store>() || aliases_.contains(store.operands[0]) ||
                found.size() == most_remembered)
                continue;
            const Value& buffer = store.operands[0];
            const Extent position = algebra().of(store.operands[1]);
            const Extent earlier = position.substituted(counter, counter - 1);
            const auto reloads = [&](const Node& node) {
                return node.is<Load>() && node.operands[0] == buffer &&
                       algebra().of(node.operands[1]) == earlier;
            };
            if (!algebra().has_atom(position, is_irregular) &&
                std::any_of(nodes.data(), &store, reloads) &&
                std::ranges::count(written, buffer) == 1)
                found.push_back({&store, earlier});
        }
        return found;
    }

    Values carry(const Node& loop, const std::vector<Handover>& handovers) {
        Builder& b = builder();
        const Values operands = mapped(loop.operands);
        const Values firsts = load_ahead(loop, handovers);
        const Values own = twins(loop.body().parameters);
        const Values carried = twins(firsts);
        b.open(join(own, carried));
        for (const auto [handover, element] : llvm::zip(handovers, carried))
            remember(handover.store->operands[0], handover.position, element);
        Values next = inline_region(loop.body(), own);
        for (auto place = next.begin() + std::ssize(loop.results); const Handover& each : handovers)
            place = next.insert(place, mapped(each.store->operands[2])) + 1;
        Values results =
            b.loop(*loop.as<Loop>(), operands[0], operands[1],
                   join({operands.begin() + 2, operands.end()}, firsts), b.close(next));
        results.resize(loop.results.size());
        return results;
    }

    Values load_ahead(const Node& loop, const std::vector<Handover>& handovers) {
        Builder& b = builder();
        const Value runs = b.apply(Op::Lt, mapped(std::span(loop.operands).first(2)));
        map(loop.body().parameters[0], mapped(loop.operands[0]));
        return ahead_of_loop(b, runs, [&] {
            Values elements;
            for (const auto& [store, position] : handovers)
                elements.push_back(b.load(mapped(store->operands[0]), build(position)));
            return elements;
        });
    }

    ValueSet aliases_;
    std::vector<Cell> cells_;
};

} // namespace

void run_forwarding(Function& function, const Target& /*target*/) {
    IndexAlgebra algebra(function.body);
    rewrite_with<Forwarder>(function.body, algebra, function.body);
}

} // namespace kiln::passes
