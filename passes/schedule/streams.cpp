#include "passes/schedule/streams.h"

#include "ir/builder.h"
#include "ir/footprint.h"
#include "ir/traversal.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// The hardware's own prefetching keeps too few lines in flight for one core to fill the bus.
constexpr std::int64_t read_ahead_bytes = 8192;

/// A store to what the walk has not loaded would first read the line that it overwrites.
void allow_streaming(Node& walk) {
    ValueSet reused = defined_values(walk);
    for_each_node(walk, [&](const Node& node) {
        if (node.is<Load>())
            reused.insert(node.operands[0]);
    });
    for_each_region(walk.body(), [&](Region& region) {
        for (Node& node : region.nodes)
            if (auto* store = node.as<Store>();
                store != nullptr && store->access == Access::Contiguous)
                store->may_stream = !reused.contains(node.operands[0]);
    });
    const Values written = written_buffers(walk);
    for_each_region(walk.body(), [&](Region& region) {
        for (Node& node : region.nodes)
            if (auto* hint = node.as<Prefetch>())
                hint->may_be_streamed = !reused.contains(node.operands[0]) &&
                                        std::ranges::contains(written, node.operands[0]);
    });
}

bool is_plain_load(const Node& node) {
    return node.is<Load>() && node.as<Load>()->access == Access::Contiguous &&
           node.operands.size() == 2;
}

/// The buffer and the first position of each load that the loop slides along, as a filter's taps
/// do.
std::vector<Values> sliding_loads(const Node& loop) {
    const ValueSet inner = defined_values(loop);
    ValueMap<Value> starts;
    std::vector<Values> loads;
    for (const Node& node : loop.body().nodes) {
        if (node.is<Apply>() && node.as<Apply>()->op == Op::Add &&
            !inner.contains(node.operands[0]) && node.operands[1] == loop.body().parameters[0])
            starts[node.result()] = node.operands[0];
        else if (is_plain_load(node) && starts.contains(node.operands[1]) &&
                 !inner.contains(node.operands[0]))
            loads.push_back({node.operands[0], starts[node.operands[1]]});
    }
    return loads;
}

/// Any other inner loop has an order of its own, so what it loads is not read ahead.
void read_ahead(Region& region, ValueSet skipped) {
    Builder builder;
    builder.open(region.parameters);
    const auto hint = [&](const Values& load) {
        const Value& buffer = load[0];
        const Value distance = Value::index(read_ahead_bytes / size_of(buffer.element()));
        if (!is_on_stack(buffer.type()) && skipped.insert(buffer).second)
            builder.make(Prefetch{}, {buffer, builder.apply(Op::Add, {load[1], distance})});
    };
    for (Node& node : region.nodes) {
        builder.location = node.location;
        const auto* walk = node.as<Walk>();
        if (node.is<If>() || (walk != nullptr && walk->spread != Spread::Nothing))
            read_ahead(node.body(), skipped);
        // Later passes over a row find it in cache.
        if (walk != nullptr)
            for_each_node(node, [&](const Node& inner) {
                if (inner.is<Prefetch>())
                    skipped.insert(inner.operands[0]);
            });
        if (node.is<If>() && contains<Walk>(node))
            read_ahead(node.regions[1], skipped);
        if (is_plain_load(node))
            hint(node.operands);
        else if (node.is<Loop>())
            std::ranges::for_each(sliding_loads(node), hint);
        builder.append(std::move(node));
    }
    region = builder.close(region.yields);
}

} // namespace

void add_stream_hints(Node& walk) {
    allow_streaming(walk);
    ValueSet skipped = defined_values(walk);
    for_each_node(walk, [&](const Node& node) {
        if (node.is<Prefetch>())
            skipped.insert(node.operands[0]);
    });
    // A loop of walks goes on in another row, and not along this one.
    if (!any_node(walk,
                  [](const Node& node) { return node.is<Loop>() && contains<Prefetch>(node); }))
        read_ahead(walk.body(), skipped);
}

} // namespace kiln::passes
