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
    if (const auto* product = node.as<Product>())
        return &product->origins;
    if (const auto* routine = node.as<Intrinsic>())
        return routine->origins.empty() ? nullptr : &routine->origins;
    if (const auto* tiles = node.as<TimeTiles>())
        return &tiles->origins;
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

/// The walk that a side of a branch ends in, or null.
const Node* last_walk(const Region& side) {
    return !side.nodes.empty() && side.nodes.back().is<Walk>() ? &side.nodes.back() : nullptr;
}

/// Whether the first side of the node is a version of the second for some sizes: short rows, tall
/// products or long steps.
bool has_special_version(const Node& node) {
    const Node* special = node.is<If>() ? last_walk(node.regions[0]) : nullptr;
    const Node* usual = node.is<If>() ? last_walk(node.regions[1]) : nullptr;
    return special != nullptr && usual != nullptr && *origins_of(*special) == *origins_of(*usual) &&
           (special->as<Walk>()->spread != usual->as<Walk>()->spread ||
            contains<Allocate>(node.regions[0]));
}

std::string product_note(const Product& product, const std::string& name) {
    const auto& [left, right, result] = product.in_memory;
    return name + " is a contraction of " + to_string({product.rows, product.depth}) + " with " +
           to_string({product.depth, product.columns}) + " on the tile templates" +
           (product.is_fused ? ", with FMA" : ", multiplying and then adding") +
           (left && right ? "" : "; its factors are computed as they are packed") +
           (result ? "" : "; each block goes through the epilogue while it is in cache");
}

std::string sharing_on_gpu(const Node& node) {
    if (node.is<Product>() || node.is<Intrinsic>())
        return "in tiles, on the whole GPU";
    if (node.is<PairSums>())
        return "a thread for each record";
    if (!fills_a_grid(node))
        return contains<Walk>(node.body()) ? "on one block" : "on one thread";
    const Walk& walk = *node.as<Walk>();
    if (walk.spread == Spread::Teams)
        return "a thread, a warp or a block for each row, by its length";
    if (walk.folds.empty())
        return walk.vectors > 1 ? "a thread for every " + std::to_string(walk.vectors) + " elements"
                                : "a thread for each element";
    return walk.order == Order::Sequential ? "on one thread" : "a block for each subtree";
}

class Explainer {
public:
    Explainer(Explanation& result, const Diagnostics& sources, const Isa& isa)
        : result_(result), sources_(sources), isa_(isa) {}

    void visit(const Region& region, bool is_repeated) {
        const Node* previous = nullptr;
        ValueSet from_previous;
        for (const Node& node : region.nodes) {
            const bool needs_previous = uses_any(node, from_previous);
            if (origins_of(node) != nullptr) {
                add_loop(node, is_repeated);
                add_note(node, previous, needs_previous);
                previous = &node;
                from_previous.clear();
            } else if (has_small_version(node)) {
                note_small_version(node.regions[0]);
                visit(node.regions[1], is_repeated);
            } else if (has_special_version(node)) {
                visit(node.regions[1], is_repeated);
                note_special_version(node);
            } else {
                for (const Region& inner : node.regions)
                    visit(inner, is_repeated || node.is<Loop>());
                previous = contains<Walk, PairSums>(node) ? nullptr : previous;
            }
            if (needs_previous || previous == &node)
                from_previous.insert(node.results.begin(), node.results.end());
            if (node.is<Allocate>() && !is_on_stack(node.result().type()))
                add_temporary(*node.as<Allocate>(), node);
        }
    }

private:
    bool is_on_gpu() const { return isa_.id == KILN_ISA_CUDA; }

    void add_temporary(const Allocate& allocate, const Node& node) {
        const char* owner = allocate.per_thread  ? " per thread"
                            : allocate.is_shared ? ", shared out"
                                                 : "";
        result_.temporaries.push_back({node.result().name(),
                                       node.result().type().str().substr(1) + owner,
                                       sources_.line_of(node.location)});
    }

    void add_loop(const Node& node, bool is_repeated) {
        Explanation::Loop& loop = result_.loops.emplace_back();
        loop.origins = *origins_of(node);
        loop.ops = ops_of(loop.origins);
        for (const Origin& origin : loop.origins)
            loop.lines.push_back(sources_.line_of(origin.location));
        if (loop.ops.empty()) {
            loop.ops = {"fill"};
            loop.lines = {sources_.line_of(node.location)};
        }
        std::ranges::sort(loop.lines);
        loop.lines.erase(std::ranges::unique(loop.lines).begin(), loop.lines.end());
        loop.is_repeated = is_repeated;
        loop.sharing = is_on_gpu() ? sharing_on_gpu(node) : "";
        loop.order = "sequential";
        // Of a nest, the first loop that has lanes speaks for all.
        for_each_node(node, [&](const Node& inner) {
            const auto* walk = inner.as<Walk>();
            const bool is_tiled = inner.is<Product>() || inner.is<Intrinsic>();
            loop.threaded |= is_on_gpu() && fills_a_grid(inner);
            loop.threaded |= (walk != nullptr && !inner.operands.empty()) || is_tiled;
            if (loop.lanes == 0 && is_tiled)
                loop.lanes = isa_.vector_bytes / size_of(inner.operands[0].element());
            if (loop.lanes == 0 && walk != nullptr && walk->lanes != 0) {
                loop.lanes = walk->lanes;
                loop.vectors = walk->vectors;
                loop.holds_steps = contains<Loop>(inner);
            }
        });
        if (const auto* walk = node.as<Walk>()) {
            loop.count = walk->count().str();
            loop.order = llvm::StringRef(name_of(walk->order)).lower();
        } else if (const auto* product = node.as<Product>()) {
            loop.count = product->rows.str() + ", " + product->columns.str();
        } else if (const auto* tiles = node.as<TimeTiles>()) {
            loop.count = tiles->rows.str();
            loop.order = "any";
            loop.threaded = node.operands.back().element() == ScalarType::F64;
        } else if (const auto* pairs = node.as<PairSums>()) {
            loop.count = node.operands[0].type().shape[0].str();
            loop.order = is_on_gpu() ? "sequential" : "wavefront";
            loop.lanes = pairs->lanes;
            loop.vectors = 1;
            loop.threaded |= node.operands.size() > pairs->terms.reads + pairs->terms.sums.size();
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

    void note_special_version(const Node& branch) {
        const Node& walk = *last_walk(branch.regions[1]);
        const bool stores_terms = !walk.results.empty() && contains<Allocate>(branch.regions[0]);
        if (!contains<Product>(branch))
            result_.notes.push_back(
                name_at_line(walk) +
                (stores_terms ? " stores its terms where few records take many steps, so that "
                                "threads can share them"
                              : " runs its lanes across the rows where those are short"));
    }

    std::string name_at_line(const Node& node) const {
        const Origins& origins = *origins_of(node);
        const Origin origin = origins.empty() ? Origin{"fill", node.location} : origins.back();
        return origin.op + " on line " + std::to_string(sources_.line_of(origin.location));
    }

    std::string name_of_sum(const Node& node) const {
        for (const Origin& origin : *origins_of(node))
            if (origin.op == "@" || origin.op == "sum")
                return origin.op + " on line " + std::to_string(sources_.line_of(origin.location));
        return name_at_line(node);
    }

    static std::string why_apart(const Walk& first, const Walk& second, bool needs_first) {
        if (needs_first)
            return "it needs the whole result of that loop";
        if (first.count() != second.count())
            return "they cover different extents";
        if (first.order != second.order &&
            (first.order == Order::Sequential || second.order == Order::Sequential ||
             (first.order != Order::Any && second.order != Order::Any)))
            return "they fold in different orders";
        return "it depends on other elements, or on what runs in between";
    }

    std::string note_on_order(const Loop& loop, const Node& node) const {
        const auto& [reason, place] = loop.why_ordered;
        return (contains<Walk, Product>(node)
                    ? " stays its own loop: "
                    : " stays its own loop, on one lane and one thread: ") +
               (reason.empty() ? "it has too few records for vectors" : reason) +
               (place.isValid() ? " on line " + std::to_string(sources_.line_of(place)) : "") +
               ", so it runs in index order and does not fuse";
    }

    /// What follows the name of a loop that is no walk or product; empty for those.
    std::string note_on_kind(const Node& node) const {
        if (const auto* loop = node.as<Loop>())
            return note_on_order(*loop, node);
        if (node.is<PairSums>())
            return is_on_gpu() ? " only accumulates, so a thread takes the pairs of each record, "
                                 "from tiles in shared memory"
                               : " only accumulates, so each pair is computed once on all lanes; "
                                 "it is a barrier to fusion";
        if (const auto* routine = node.as<Intrinsic>())
            return ": " + routine->remark;
        if (node.is<TimeTiles>())
            return std::string(
                       " is tiled in time: rows take several steps while they are in cache") +
                   (contains<Alternate>(node) ? ", between two buffers that alternate" : "");
        return "";
    }

    void add_note(const Node& node, const Node* previous, bool needs_previous) {
        const std::string name = name_at_line(node);
        if (const std::string note = note_on_kind(node); !note.empty()) {
            result_.notes.push_back(name + note);
            return;
        }
        for_each_node(node, [&](const Node& inner) {
            if (inner.is<Product>())
                result_.notes.push_back(product_note(*inner.as<Product>(), name_of_sum(node)));
        });
        if (node.is<Product>())
            return;
        const Walk& walk = *node.as<Walk>();
        if (!walk.remark.empty())
            result_.notes.push_back(name +
                                    (contains<Walk, Product>(node.body())
                                         ? " ends a chain: "
                                         : " is not vectorised: ") +
                                    walk.remark);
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
    const Isa& isa_;
};

std::vector<std::string> inputs_with_pitches(const Function& function) {
    std::vector<std::string> names;
    for (const Leaf& leaf : leaves_of(function.signature))
        if (any_node(function.body, [&](const Node& node) {
                return node.is<Pitch>() && node.as<Pitch>()->slot == leaf.slot;
            }))
            names.push_back(leaf.name);
    return names;
}

} // namespace

Target usual_target(const Function& function, const Isa& isa) {
    return {isa, can_walk_structs(function.signature) ? Layout::Structs : Layout::Columns, false};
}

Explanation explain(const Function& function, const Diagnostics& sources, const Isa& isa) {
    Explanation result;
    result.name = function.name;
    for (const ScalarType type : function.signature.type_arguments)
        result.type_arguments.emplace_back(name_of(type));
    Explainer(result, sources, isa).visit(function.body, false);
    if (const std::vector<std::string> names = inputs_with_pitches(function); !names.empty())
        result.notes.push_back("a crop needs no copy as " + llvm::join(names, " or "));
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

std::vector<PlanExplanation::Kept> explain_state(const std::vector<ir::Port>& state,
                                                 const std::vector<int>& panels) {
    std::vector<PlanExplanation::Kept> kept;
    for (const auto& [position, port] : llvm::enumerate(state))
        if (const ir::Extent count = element_count(port.shape); !port.shape.empty() && count != 0)
            kept.push_back({port.name, type_text(port), (ir::size_of(port.element) * count).str(),
                            llvm::is_contained(panels, static_cast<int>(position))});
    return kept;
}

} // namespace kiln::driver
