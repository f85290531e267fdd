// How the body of a flow op uses the flow's slots, judged from its syntax alone.
#pragma once

#include "frontend/syntax/ast.h"
#include "ir/operation.h"

#include <map>
#include <set>

namespace kiln::frontend {

struct SlotUse {
    std::optional<ir::Location> update;
    /// Where its value is used other than to be updated.
    std::optional<ir::Location> read;
    /// Set if every update has this one associative form. `or` is Max, and `and` is Min.
    std::optional<ir::Combiner> combiner;
    /// The first update that rules a combiner out.
    std::optional<ir::Location> irregular_update;
    std::vector<const ast::Assignment*> assignments;
    bool is_updated_in_loop = false;
};

using SlotUses = std::map<std::string, SlotUse>;

/// Adds the uses in `op`, and in the ops that it repeats, of the slots with these names.
void add_slot_uses(SlotUses& uses, const ast::FlowOp& op, const std::set<std::string>& slots);

} // namespace kiln::frontend
