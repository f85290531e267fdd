// Questions that passes ask of nodes and regions.
#pragma once

#include "ir/node.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace kiln::ir {

/// Visits the nodes at every depth, each before those inside it.
void for_each_node(const Region& region, llvm::function_ref<void(const Node&)> visit);
void for_each_node(const Node& node, llvm::function_ref<void(const Node&)> visit);

/// Visits the regions at every depth, each after those inside it.
void for_each_region(Region& region, llvm::function_ref<void(Region&)> visit);

using NodeTest = llvm::function_ref<bool(const Node&)>;

/// The first that passes the test, in the order of for_each_node; null if none does.
const Node* find_node(const Region& region, NodeTest test);
const Node* find_node(const Node& node, NodeTest test);

bool any_node(const auto& node_or_region, NodeTest test) {
    return find_node(node_or_region, test) != nullptr;
}

/// Whether it is, or has inside it, a node of one of these kinds.
template <class... Kinds>
bool contains(const auto& node_or_region) {
    return any_node(node_or_region, [](const Node& node) { return (node.is<Kinds>() || ...); });
}

/// The values that are used but not defined there, in order of first use, without constants.
Values free_values(const Node& node);
Values free_values(const Region& region);

bool uses_any(const Node& node, const ValueSet& values);

/// The parameters and results inside the node, at every depth.
ValueSet defined_values(const Node& node);

/// As operands and as yields of inner regions.
ValueMap<int> count_uses(const Region& body);

/// The buffers that the node, or any inside it, stores to.
Values written_buffers(const Node& node);

/// Replaces uses in place.
void substitute(Region& region, const ValueMap<Value>& replacements);

void remove_checks(Region& region);

/// Whether `read` takes the element that the current iteration of `sweep` stands for.
bool reads_own_element(const Node& read, const Node& sweep);

/// Whether that holds for every use of `array` in `sweep`.
bool reads_only_own_elements(const Node& sweep, const Value& array);

/// The Placed node of a sweep that fills part of an array; null for any other node.
const Node* placement_of(const Node& sweep);

/// Which side of `branch` makes `stop`, the last yield of a loop, true, if one does.
std::optional<std::size_t> breaking_side(const Node& branch, const Value& stop);

/// Whether a GPU spreads the node over all the threads of a launch.
bool fills_a_grid(const Node& node);

/// Whether a GPU's walk goes to numbered teams, if only of one thread each.
bool takes_teams(const Node& walk);

/// Appends those that are not there yet.
void add_origins(Origins& origins, const Origins& more);

} // namespace kiln::ir
