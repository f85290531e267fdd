// Marks the walks and buffers that the ranks share out, or refuses the kernel.
//
//   walk [n, m] { .. }         =>   walk [n, m] shared { .. }
//   if (first < n) { check }   =>   if (is_in_share(first)) { check }
//
// Every rank runs all other code alike, so that must touch no shared buffer. An iteration of a
// shared walk may touch only its own row of one, and may write no other buffer.
#include "passes/ranks/shares.h"

#include "ir/sharing.h"
#include "ir/traversal.h"
#include "passes/passes.h"
#include "passes/ranks/routines.h"
#include "passes/row_blocks/chain.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

[[noreturn]] void refuse(std::string text, Location location) {
    throw NotDistributable{{std::move(text), location}};
}

std::string quoted_name(const Value& buffer) {
    return buffer.name().empty() ? "an array" : "`" + buffer.name() + "`";
}

Symbol find_shared_symbol(const Function& function) {
    const Signature& signature = function.signature;
    const std::optional<Symbol> symbol = shared_symbol(signature);
    if (!symbol)
        refuse("it has no array parameter whose leading axis can be shared out", function.location);
    for (const SymbolSource& source : signature.symbols) {
        if (source.symbol == *symbol && source.kind == SymbolSource::Kind::Parameter)
            refuse("the length of its leading axis is a parameter", function.location);
        if (mentions({source.dividend, source.divisor}, *symbol))
            refuse("its signature divides `" + symbol->name + "`", function.location);
    }
    for (const std::vector<Port>* ports : {&signature.parameters, &signature.results})
        for (const Port& port : *ports)
            if (mentions(port.shape, *symbol) && !with_shared_axis(port.shape, *symbol))
                refuse((port.name.empty() ? "its result" : "`" + port.name + "`") +
                           " has the shape " + to_string(port.shape) +
                           ", which does not split along `" + symbol->name + "`",
                       function.location);
    return *symbol;
}

class Sharer {
public:
    explicit Sharer(const Function& function)
        : symbol_(find_shared_symbol(function)), algebra_(function.body) {
        for (const Value& parameter : function.body.parameters)
            share_if_it_splits(parameter);
    }

    void visit(Region& region) {
        Builder builder;
        builder.open(region.parameters);
        for (Node& node : region.nodes) {
            builder.location = node.location;
            if (const Shape* domain = searched_domain(node))
                leave_to_holder(builder, node, *domain);
            else
                visit(node);
            builder.append(std::move(node));
        }
        region = builder.close(region.yields);
    }

private:
    bool share_if_it_splits(const Value& buffer) {
        return with_shared_axis(buffer.type().shape, symbol_) && shared_.insert(buffer).second;
    }

    void visit(Node& node) {
        auto* walk = node.as<Walk>();
        const std::optional<Shape> domain =
            walk != nullptr ? with_shared_axis(walk->domain, symbol_) : std::nullopt;
        if (domain) {
            walk->domain = *domain;
            share_walk(node);
        } else if (auto* allocate = node.as<Allocate>()) {
            allocate->is_shared = !allocate->per_thread && share_if_it_splits(node.result());
        } else if (node.is<Alternate>()) {
            share_if_it_splits(node.result());
        } else if (node.is<PairSums>() && shared_.contains(node.operands[0])) {
            share_pairs(node);
        } else if (node.is<Loop>() || node.is<If>()) {
            if (node.is<Loop>() && !node.as<Loop>()->origins.empty() && touched(node))
                refuse_order(node.as<Loop>()->origins);
            for (Region& inner : node.regions)
                visit(inner);
        } else {
            require_unshared(node);
            note_definition(node);
        }
    }

    void note_definition(const Node& node) {
        if (node.is<Apply>() && node.as<Apply>()->op == Op::Lt)
            compared_[node.result()] = node.operands;
    }

    /// The first node that uses a shared buffer, which is its operand `buffer`.
    struct Touch {
        const Node* node;
        Value buffer;
    };

    std::optional<Touch> touched(const Node& outer) const {
        std::optional<Touch> found;
        for_each_node(outer, [&](const Node& node) {
            for (const Value& operand : node.operands)
                if (!found && shared_.contains(operand))
                    found = {&node, operand};
        });
        return found;
    }

    void require_unshared(const Node& node) const {
        if (const std::optional<Touch> touch = touched(node))
            refuse_reach(*touch->node, touch->buffer);
    }

    [[noreturn]] static void refuse_reach(const Node& node, const Value& buffer) {
        refuse("this needs elements of " + quoted_name(buffer) + " that other ranks hold",
               node.location);
    }

    [[noreturn]] static void refuse_order(const Origins& origins) {
        refuse("`" + origins.back().op + "` takes the elements in index order",
               origins.back().location);
    }

    void share_pairs(Node& node) {
        for (const Node& inner : node.body().nodes)
            require_unshared(inner);
        if (node.operands[0].type().shape[0] != Extent(symbol_))
            refuse("these pairs are not those of the rows that are shared out", node.location);
        node.as<PairSums>()->is_shared = true;
    }

    void share_walk(Node& node) {
        Walk& walk = *node.as<Walk>();
        if (walk.order == Order::Sequential)
            refuse_order(walk.origins);
        require_own_rows(node);
        walk.is_shared = true;
        walk.spread = Spread::Undecided;
        for (const Value& result : node.results)
            folded_over_[result] = walk.domain;
    }

    void require_own_rows(const Node& walk) {
        const ValueSet strays = footprint_of(algebra_, walk, 1).strays;
        ValueSet own = defined_values(walk);
        const Extent position = algebra_.of(walk.body().parameters[0]);
        for_each_node(walk, [&](const Node& node) {
            if (node.is<Store>() && !shared_.contains(node.operands[0]) &&
                !own.contains(node.operands[0]))
                refuse("every rank would write its part of " + quoted_name(node.operands[0]),
                       node.location);
            for (const Value& buffer : node.operands) {
                if (!shared_.contains(buffer))
                    continue;
                const bool is_own_element =
                    is_access(node) && algebra_.of(node.operands[1]) == position &&
                    element_count(buffer.type().shape) == walk.as<Walk>()->count();
                if (!is_access(node) || (strays.contains(buffer) && !is_own_element))
                    refuse_reach(node, buffer);
            }
        });
    }

    /// For a branch that only looks at the element which a shared search has found, if it has.
    const Shape* searched_domain(const Node& node) {
        if (!node.is<If>() || !node.results.empty() || !node.regions[1].nodes.empty() ||
            !touched(node) || !contains<Check>(node))
            return nullptr;
        const auto comparison = compared_.find(node.operands[0]);
        if (comparison == compared_.end())
            return nullptr;
        const auto search = folded_over_.find(comparison->second[0]);
        const bool is_report =
            search != folded_over_.end() &&
            algebra_.of(comparison->second[1]) == element_count(search->second) &&
            std::ranges::all_of(written_buffers(node),
                                [&](const Value& b) { return !shared_.contains(b); });
        return is_report ? &search->second : nullptr;
    }

    void leave_to_holder(Builder& builder, Node& report, const Shape& domain) {
        const Value position = compared_.at(report.operands[0])[0];
        Node as_walk{Walk{domain, {}, Order::Any, {}}, {}, {report.body()}, {}, report.location};
        as_walk.body().parameters = {position};
        require_own_rows(as_walk);
        report.operands[0] =
            builder.make(is_in_share.call(), {position, builder.extent(element_count(domain))},
                         Type::scalar(ScalarType::Bool));
    }

    Symbol symbol_;
    IndexAlgebra algebra_;
    ValueSet shared_;
    ValueMap<Values> compared_;   // the operands of each `<`
    ValueMap<Shape> folded_over_; // of the results of shared walks
};

} // namespace

void run_shares(Function& function, const Target& /*target*/) {
    Sharer(function).visit(function.body);
}

} // namespace kiln::passes
