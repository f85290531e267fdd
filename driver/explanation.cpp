#include "driver/explanation.h"

#include "ir/footprint.h"
#include "ir/printer.h"
#include "ir/traversal.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace kiln::driver {
namespace {

using namespace ir;

const Origins* origins_of(const Node& node) {
    if (const auto* walk = node.as<Walk>())
        return &walk->origins;
    if (const auto* pairs = node.as<PairSums>())
        return &pairs->origins;
    const auto* loop = node.as<Loop>();
    return loop != nullptr && !loop->origins.empty() ? &loop->origins : nullptr;
}

/// A run of elementwise statements reads as one map.
std::vector<std::string> ops_of(const Origins& origins) {
    std::vector<std::string> ops;
    for (const Origin& origin : origins)
        if (origin.op != "map" || ops.empty() || ops.back() != "map")
            ops.push_back(origin.op);
    return ops;
}

/// Whether the first side of the node is a version of the second for a few records.
bool has_small_version(const Node& node) {
    if (!node.is<If>() || contains<PairSums>(node.regions[0]) ||
        !contains<PairSums>(node.regions[1]))
        return false;
    bool takes_pairs = false;
    for_each_node(node.regions[0], [&](const Node& inner) {
        const auto* loop = inner.as<Loop>();
        takes_pairs |= inner.is<LanePairs>() || (loop != nullptr && !loop->origins.empty() &&
                                                 loop->why_ordered.text.empty());
    });
    return takes_pairs;
}

class Explainer {
public:
    Explainer(Explanation& result, const Diagnostics& sources)
        : result_(result), sources_(sources) {}

    void visit(const Region& region, bool is_repeated) {
        const Node* previous = nullptr;
        ValueSet from_previous;
        for (const Node& node : region.nodes) {
            const bool needs_previous =
                std::ranges::any_of(free_values(node), [&](const Value& value) {
                    return from_previous.contains(value);
                });
            if (origins_of(node) != nullptr) {
                add_loop(node, is_repeated);
                add_note(node, previous, needs_previous);
                previous = &node;
                from_previous.clear();
            } else if (has_small_version(node)) {
                note_small_version(node.regions[0]);
                visit(node.regions[1], is_repeated);
            } else {
                for (const Region& inner : node.regions)
                    visit(inner, is_repeated || node.is<Loop>());
                previous = contains<Walk, PairSums>(node) ? nullptr : previous;
            }
            if (needs_previous || previous == &node)
                from_previous.insert(node.results.begin(), node.results.end());
            if (node.is<Allocate>() && !is_on_stack(node.result().type()))
                result_.temporaries.push_back({node.result().name(),
                                               node.result().type().str().substr(1),
                                               sources_.line_of(node.location)});
        }
    }

private:
    void add_loop(const Node& node, bool is_repeated) {
        Explanation::Loop& loop = result_.loops.emplace_back();
        loop.ops = ops_of(*origins_of(node));
        for (const Origin& origin : *origins_of(node))
            loop.lines.push_back(sources_.line_of(origin.location));
        if (loop.ops.empty()) {
            loop.ops = {"fill"};
            loop.lines = {sources_.line_of(node.location)};
        }
        std::ranges::sort(loop.lines);
        loop.lines.erase(std::ranges::unique(loop.lines).begin(), loop.lines.end());
        loop.is_repeated = is_repeated;
        loop.order = "sequential";
        if (const auto* walk = node.as<Walk>()) {
            loop.count = walk->count.str();
            loop.order = llvm::StringRef(name_of(walk->order)).lower();
            loop.lanes = walk->lanes;
            loop.vectors = walk->vectors;
            loop.threaded = !node.operands.empty();
            loop.holds_steps = contains<Loop>(node);
        } else if (const auto* pairs = node.as<PairSums>()) {
            loop.count = node.operands[0].type().shape[0].str();
            loop.order = "wavefront";
            loop.lanes = pairs->lanes;
            loop.vectors = 1;
            loop.threaded = node.operands.size() > pairs->terms.reads + pairs->terms.sums.size();
        }
    }

    void note_small_version(const Region& version) {
        for_each_node(version, [&](const Node& node) {
            const auto* walk = node.as<Walk>();
            if (walk == nullptr || !contains<LanePairs>(node))
                return;
            result_.notes.push_back("up to " + std::to_string(walk->lanes * walk->vectors) +
                                    " records take " + llvm::join(ops_of(walk->origins), " + ") +
                                    " in registers" +
                                    (contains<Loop>(node) ? ", and stay there across steps" : ""));
        });
    }

    std::string name_at_line(const Node& node) const {
        const Origins& origins = *origins_of(node);
        const Origin origin = origins.empty() ? Origin{"fill", node.location} : origins.back();
        return origin.op + " on line " + std::to_string(sources_.line_of(origin.location));
    }

    static std::string why_apart(const Walk& first, const Walk& second, bool needs_first) {
        if (needs_first)
            return "it needs the whole result of that loop";
        if (first.count != second.count)
            return "they cover different extents";
        if (first.order != second.order &&
            (first.order == Order::Sequential || second.order == Order::Sequential ||
             (first.order != Order::Any && second.order != Order::Any)))
            return "they fold in different orders";
        return "it depends on other elements, or on what runs in between";
    }

    void add_note(const Node& node, const Node* previous, bool needs_previous) {
        const std::string name = name_at_line(node);
        if (const auto* loop = node.as<Loop>()) {
            const auto& [reason, place] = loop->why_ordered;
            const std::string why = reason.empty() ? "it has too few records for vectors" : reason;
            result_.notes.push_back(
                name + " stays its own loop, on one lane and one thread: " + why +
                (place.isValid() ? " on line " + std::to_string(sources_.line_of(place)) : "") +
                ", so it runs in index order and does not fuse");
            return;
        }
        if (node.is<PairSums>()) {
            result_.notes.push_back(
                name + " only accumulates, so each pair is computed once on all lanes; "
                       "it is a barrier to fusion");
            return;
        }
        const Walk& walk = *node.as<Walk>();
        if (name.starts_with("columns"))
            result_.notes.emplace_back(
                "fields that are not dense are copied into columns once, for the pairs");
        else if (previous != nullptr && previous->is<Walk>() && !name.starts_with("copy"))
            result_.notes.push_back(name + " does not fuse with " + name_at_line(*previous) + ": " +
                                    why_apart(*previous->as<Walk>(), walk, needs_previous));
        if (walk.order == Order::Sequential)
            result_.notes.push_back(name + " runs on one thread: a product of floats goes in index "
                                           "order, except under fastmath");
    }

    Explanation& result_;
    const Diagnostics& sources_;
};

} // namespace

Explanation explain(const Function& function, const Diagnostics& sources) {
    Explanation result;
    result.name = function.name;
    for (const ScalarType type : function.signature.type_arguments)
        result.type_arguments.emplace_back(name_of(type));
    Explainer(result, sources).visit(function.body, false);
    if (!fails_after_writing(function))
        return result;
    for (const Port& port : function.signature.parameters) {
        if (!port.is_mut)
            continue;
        result.temporaries.push_back({"copy of " + port.name,
                                      name_of(port.element) + to_string(port.shape),
                                      sources.line_of(function.location)});
        result.notes.push_back("the kernel works on a copy of " + port.name +
                               ", because it can still fail after writing to it");
    }
    return result;
}

} // namespace kiln::driver
