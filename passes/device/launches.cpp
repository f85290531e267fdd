// Cuts a function into the launches that a GPU runs and the host's code between them.
//
//   s = walk Sum { .. }            launch { s = walk Sum { .. }  store(cell, s) }
//   r = sqrt(s)               =>   launch { r = sqrt(load(cell))  walk { .. r .. } }
//   walk { .. r .. }
//
// A scalar that the device computes stays there, and each launch that needs what follows from it
// computes that again. So the host waits only where it branches, checks or returns.
#include "ir/footprint.h"
#include "ir/rewriter.h"
#include "ir/traversal.h"
#include "passes/device/placement.h"
#include "passes/passes.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

bool has_lanes(const Region& region) {
    return any_node(region, [&](const Node& node) {
        return node.is<Walk>() && node.as<Walk>()->spread == Spread::Lanes;
    });
}

class Launcher {
public:
    explicit Launcher(const Function& function) : uses_(count_uses(function.body)) {
        for (const Value& result : function.body.yields)
            ++uses_[result];
    }

    void cut(Region& region) {
        std::vector<Node> host;
        std::vector<Node> serial; // for one launch, which what the host does next must follow
        for (Node& node : region.nodes) {
            if (node.is<Allocate>() && is_on_stack(node.result().type())) {
                small_buffers.push_back(std::move(node));
            } else if (is_pure(node) && !uses_results(node, serial)) {
                note_definition(node);
                host.push_back(std::move(node));
            } else if (is_pure(node) || is_serial(node)) {
                serial.push_back(std::move(node));
            } else {
                launch(std::exchange(serial, {}), host);
                add_to_host(std::move(node), host);
            }
        }
        launch(std::move(serial), host);
        region.nodes = std::move(host);
    }

    /// They all come first, so that one allocation serves them.
    std::vector<Node> small_buffers;

private:
    static bool is_pure(const Node& node) {
        return node.is<Apply>() || node.is<ExtentValue>() || node.is<Table>();
    }

    static bool uses_results(const Node& node, const std::vector<Node>& others) {
        return std::ranges::any_of(others, [&](const Node& other) {
            return std::ranges::find_first_of(node.operands, other.results) != node.operands.end();
        });
    }

    /// A branch that may fail is seldom taken, so the host decides on it.
    static bool is_serial(const Node& node) {
        return contains<Load, Store, Walk>(node) && !any_node(node, fills_a_grid) &&
               !needs_host(node) && !(node.is<If>() && contains<Check>(node));
    }

    void add_to_host(Node node, std::vector<Node>& host) {
        if (fills_a_grid(node)) {
            std::vector<Node> alone;
            alone.push_back(std::move(node));
            return launch(std::move(alone), host);
        }
        for (Region& inner : node.regions)
            cut(inner);
        host.push_back(std::move(node));
    }

    void note_definition(const Node& node) {
        const bool follows_from_cells =
            node.is<Apply>() && std::ranges::any_of(node.operands, [&](const Value& operand) {
                return from_cells_.contains(operand);
            });
        if (follows_from_cells)
            from_cells_.insert(node.result());
        if (follows_from_cells || !node.is<Apply>())
            repeatable_.emplace(node.result(), node);
    }

    /// Adds the nodes that give the value, unless the host has it and can pass it.
    void repeat(const Value& value, Rewriter& rewriter) const {
        const auto found = repeatable_.find(value);
        if (found == repeatable_.end() || rewriter.mapped(value) != value)
            return;
        for (const Value& operand : found->second.operands)
            repeat(operand, rewriter);
        rewriter.inline_node(found->second);
    }

    void launch(std::vector<Node> nodes, std::vector<Node>& host) {
        if (nodes.empty())
            return;
        Region work{{}, std::move(nodes), {}};
        if (!fills_a_grid(work.nodes[0]) && has_lanes(work))
            share_buffers(work);
        Builder builder;
        builder.location = work.nodes.front().location;
        builder.open();
        Rewriter rewriter(builder);
        for (const Value& value : free_values(work))
            repeat(value, rewriter);
        rewriter.inline_region(work, {});

        std::vector<Node> fetches;
        for (const Value& result : results_used_outside(work)) {
            const Value cell(Type::buffer(result.element(), {1}),
                             result.name().empty() ? "cell" : result.name() + "_cell");
            small_buffers.push_back({Allocate{}, {}, {}, {cell}, builder.location});
            builder.store(cell, Value::index(0), rewriter.mapped(result));
            fetches.push_back({Load{}, {cell, Value::index(0)}, {}, {result}, builder.location});
            repeatable_.emplace(result, fetches.back());
            from_cells_.insert(result);
        }
        host.push_back({Launch{}, {}, {builder.close()}, {}, builder.location});
        std::ranges::move(fetches, std::back_inserter(host));
    }

    /// On the stack, each thread of the team would have its own.
    void share_buffers(Region& region) {
        std::ranges::copy_if(region.nodes, std::back_inserter(small_buffers), &Node::is<Allocate>);
        std::erase_if(region.nodes, std::mem_fn(&Node::is<Allocate>));
        for (Node& node : region.nodes)
            for (Region& inner : node.regions)
                if (!node.is<Walk>())
                    share_buffers(inner);
    }

    Values results_used_outside(const Region& work) {
        ValueMap<int> inside = count_uses(work);
        Values results;
        for (const Node& node : work.nodes)
            std::ranges::copy_if(
                node.results, std::back_inserter(results),
                [&](const Value& result) { return uses_[result] > inside[result]; });
        return results;
    }

    ValueMap<int> uses_;
    ValueMap<Node> repeatable_;
    ValueSet from_cells_;
};

} // namespace

void run_device_launches(Function& function, const Target& /*target*/) {
    Launcher launcher(function);
    launcher.cut(function.body);
    function.body.nodes.insert_range(function.body.nodes.begin(), launcher.small_buffers);
}

} // namespace kiln::passes
