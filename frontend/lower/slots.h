// The slots of one flow: their values, and how each op's updates reach them.
#pragma once

#include "frontend/lower/context.h"
#include "frontend/lower/slot_uses.h"

namespace kiln::frontend {

/// Its variable holds a scalar, the items of a small array, or one stored array.
struct Slot {
    Variable* variable = nullptr;
    Operand start;
    /// Within a step whose records are independent: each record's own running results.
    Variable* per_record = nullptr;
    ir::Origins updated_by;

    ScalarType type() const { return element_type(start); }
    bool is_stored() const { return start.as<Array>() != nullptr && start.as<Array>()->stored; }
};

struct SlotUpdate {
    Slot* slot;
    ir::Combiner combiner;
    const ast::Assignment* statement = nullptr; // of an update of bins
};

/// What one op does to the slots.
struct SlotUpdates {
    /// Slots whose values, their cells, go through the body.
    std::vector<SlotUpdate> whole;
    /// Statements that each fill bins of their own.
    std::vector<SlotUpdate> binned;
    /// Empty if the updates are folds.
    std::string why_ordered;

    Values cells() const;
    Values identities() const;
    void set_cells(std::span<const Value> cells) const;
};

class Slots {
public:
    /// Declares them in the current block.
    Slots(Context& cx, const std::vector<ast::FlowOp>& ops);

    Slot& operator[](const std::string& name) { return slots_.at(name); }
    SlotUses uses_in(const ast::FlowOp& op) const;

    /// Reports the updates that a `reduce` may not make.
    SlotUpdates updates_in(const ast::FlowOp& op);

    /// For the exit.
    Group results();

    /// Folds over `domain` into the slots. `body` gives a term per cell, then one per binned
    /// statement, and then any elements, whose arrays are returned.
    Values fold(const SlotUpdates& updates, const ir::Shape& domain, const ir::Origins& origins,
                llvm::function_ref<Values(const Value& index)> body);

private:
    void collect(const std::vector<ast::FlowOp>& ops);
    Operand start_of(const ast::Slot& slot, const SlotUse& use);
    std::string obstacle(const ast::FlowOp& op, const Slot& slot, const SlotUse& use);
    void join_bins(const SlotUpdate& update, const Value& bins);

    Context& cx_;
    std::vector<const ast::Slot*> declarations_;
    std::set<std::string> names_;
    std::map<std::string, Slot> slots_;
};

} // namespace kiln::frontend
