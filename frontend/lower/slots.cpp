#include "frontend/lower/slots.h"

#include "frontend/lower/arrays.h"
#include "frontend/lower/calls.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/expressions.h"
#include "frontend/lower/lifting.h"
#include "frontend/lower/names.h"
#include "frontend/lower/reductions.h"
#include "frontend/lower/types.h"
#include "ir/folding.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

using Kind = ast::FlowOp::Kind;
using ir::Combiner;

// These two choose an order, so they are part of the definition of a result.
constexpr std::size_t max_cells = 8;
constexpr std::size_t max_bins = 1024;

bool may_reassociate(const ast::FlowOp& op) {
    return op.kind == Kind::Reduce || op.kind == Kind::ReducePairs;
}

void require_associative(Context& cx, const std::string& name, const SlotUse& use) {
    const std::string hint =
        "a `reduce` may reassociate, so a slot takes only one of `+=` and `-=`, "
        "`*=`, `min`, `max`, `and` and `or`; `reduce(exact)` allows any update";
    if (use.irregular_update)
        cx.report(*use.irregular_update, "not-associative",
                  "the updates of " + quote(name) + " are not one associative fold", hint);
    else if (use.read)
        cx.report(*use.read, "not-associative", quote(name) + " is read while it is being folded",
                  hint);
}

bool can_fill_bins(const Slot& slot, const SlotUse& use) {
    const ir::Shape shape = shape_of(slot.start);
    return static_size(shape).value_or(max_bins + 1) - 1 < max_bins && !use.is_updated_in_loop &&
           std::ranges::all_of(use.assignments, [&](const ast::Assignment* assignment) {
               const ast::Expression& target = *assignment->target;
               return target.as<ast::Index>() != nullptr &&
                      target.operands.size() == shape.size() + 1 &&
                      target.operands[0]->as<ast::Reference>() != nullptr &&
                      std::ranges::none_of(target.operands, [](const ast::Expr& subscript) {
                          return subscript->as<ast::Slice>() != nullptr ||
                                 subscript->as<ast::Ellipsis>() != nullptr;
                      });
           });
}

} // namespace

Values SlotUpdates::cells() const {
    Values values;
    for (const SlotUpdate& update : whole)
        values = ir::join(std::move(values), values_of(update.slot->variable->value));
    return values;
}

Values SlotUpdates::identities() const {
    Values values;
    for (const SlotUpdate& update : whole)
        values.insert(values.end(), values_of(update.slot->start).size(),
                      ir::identity_of(update.combiner, update.slot->type()));
    return values;
}

void SlotUpdates::set_cells(std::span<const Value> cells) const {
    for (const SlotUpdate& update : whole)
        update.slot->variable->value = with_values(update.slot->start, cells);
}

// Starts are evaluated before any slot is in scope.
Slots::Slots(Context& cx, const std::vector<ast::FlowOp>& ops) : cx_(cx) {
    collect(ops);
    SlotUses uses;
    for (const ast::FlowOp& op : ops)
        add_slot_uses(uses, op, names_);
    for (const ast::Slot* declaration : declarations_)
        slots_[declaration->name.text].start = start_of(*declaration, uses[declaration->name.text]);
    for (const ast::Slot* declaration : declarations_) {
        Slot& slot = slots_[declaration->name.text];
        slot.variable =
            &cx.declare(declaration->name, Variable::Kind::Mutable, slot.start, /*is_slot=*/true);
    }
}

void Slots::collect(const std::vector<ast::FlowOp>& ops) {
    for (const ast::FlowOp& op : ops) {
        for (const ast::Slot& slot : op.slots) {
            cx_.at(slot.name.location);
            if (!names_.insert(slot.name.text).second)
                cx_.fail("duplicate-name",
                         "the slot " + quote(slot.name.text) + " is declared twice");
            declarations_.push_back(&slot);
        }
        collect(op.repeated);
    }
}

Operand Slots::start_of(const ast::Slot& slot, const SlotUse& use) {
    const Type type = resolve_type(cx_, slot.type);
    const auto* element = std::get_if<ScalarType>(&type.element);
    if (element == nullptr)
        cx_.fail("bad-slot", "a slot holds a scalar or an array of them, not a record");
    const Combiner combiner = use.combiner.value_or(Combiner::Sum);
    Operand start = typed(combiner == Combiner::Sum ? Value::number(*element, 0)
                                                    : ir::identity_of(combiner, *element));
    if (slot.start) {
        for_each_subexpression(*slot.start, [&](const ast::Expression& part) {
            const auto* name = part.as<ast::Reference>();
            cx_.at(part.location);
            if (name != nullptr && names_.contains(name->name) && !names_a_value(cx_, name->name))
                cx_.fail("bad-slot",
                         "a start cannot read a slot, since slots start before the first op");
        });
        start = lower_expression(cx_, *slot.start);
    }
    start = fill(cx_, start, type, quote(slot.name.text));
    const std::size_t size = static_size(type.shape).value_or(0);
    const llvm::SaveAndRestore in_scalars(cx_.per_element, size > 0 && size <= max_cells);
    return as_variable(cx_, start);
}

SlotUses Slots::uses_in(const ast::FlowOp& op) const {
    SlotUses uses;
    add_slot_uses(uses, op, names_);
    return uses;
}

/// Why updating this slot makes the op run in order; empty if it does not.
std::string Slots::obstacle(const ast::FlowOp& op, const Slot& slot, const SlotUse& use) {
    const std::string name = quote(slot.variable->name);
    if (may_reassociate(op))
        require_associative(cx_, slot.variable->name, use);
    else if (!use.combiner || use.read || depends_on_order(*use.combiner, slot.type()))
        return "its updates of the slot " + name + " happen in order";
    for (const ast::Assignment* update : use.assignments)
        if (const auto* call = uncommented(*update->value).as<ast::Call>();
            call != nullptr && find_function(cx_, call->callee) != nullptr)
            return "this program has its own " + quote(call->callee) + ", which is no fold";
    if (slot.is_stored() && (visits_pairs(op.kind) || !can_fill_bins(slot, use)))
        return "the array slot " + name + " is filled in order";
    return "";
}

SlotUpdates Slots::updates_in(const ast::FlowOp& op) {
    const SlotUses uses = uses_in(op);
    SlotUpdates updates;
    if (op.kind == Kind::ReduceExact || op.kind == Kind::Scan)
        updates.why_ordered = "its contract is exact";
    for (const auto& [name, use] : uses) {
        const std::string why = use.update ? obstacle(op, slots_.at(name), use) : "";
        updates.why_ordered = updates.why_ordered.empty() ? why : updates.why_ordered;
    }
    for (const auto& [name, use] : uses) {
        Slot& slot = slots_.at(name);
        const Combiner combiner = use.combiner.value_or(Combiner::Sum);
        if (slot.is_stored() && updates.why_ordered.empty())
            for (const ast::Assignment* statement : use.assignments)
                updates.binned.push_back({&slot, combiner, statement});
        else if (use.update)
            updates.whole.push_back({&slot, combiner, nullptr});
    }
    return updates;
}

Group Slots::results() {
    Group group;
    for (const ast::Slot* declaration : declarations_) {
        group.names.push_back(declaration->name.text);
        group.locations.push_back(declaration->name.location);
        group.members.push_back(keep(cx_, slots_.at(group.names.back()).variable->value));
        suggest_name(group.members.back(), group.names.back());
    }
    return group;
}

void Slots::join_bins(const SlotUpdate& update, const Value& bins) {
    Operand& value = update.slot->variable->value;
    const ScalarType type = update.slot->type();
    const ir::Shape shape = shape_of(value);
    ir::Builder& b = cx_.builder;
    value = for_each_element(cx_, shape, "bins", [&](const Values& indices) {
        const Value bin = b.cast(b.read(bins, Values{b.position(shape, indices)}), type);
        return Operands{typed(
            b.apply(operation_of(update.combiner, type), {element_at(b, value, indices), bin}))};
    })[0];
}

Values Slots::fold(const SlotUpdates& updates, const ir::Shape& domain, const ir::Origins& origins,
                   llvm::function_ref<Values(const Value& index)> body) {
    ir::Builder& b = cx_.builder;
    ir::Sweep sweep{domain, {}, ir::Order::Blocked, false, origins};
    std::vector<const SlotUpdate*> owners;
    for (const auto* list : {&updates.whole, &updates.binned})
        for (const SlotUpdate& update : *list)
            owners.insert(owners.end(), values_of(update.slot->start).size(), &update);
    for (const SlotUpdate* update : owners)
        sweep.folds.push_back(
            {combiner_of_terms(update->combiner, update->slot->type()),
             update->statement != nullptr
                 ? ir::element_count(shape_of(update->slot->start)).constant().value_or(0)
                 : 0});
    if (!owners.empty())
        note_fold_over(cx_, domain);
    const Values results = b.sweep(sweep, [&](const Values& indices) {
        Values yields = body(indices[0]);
        for (Value& term : std::span(yields).first(owners.size()))
            term = b.cast(term, storage_type(term.element()));
        return yields;
    });

    Values cells = updates.cells();
    for (std::size_t i = 0; i < owners.size(); ++i) {
        const ScalarType type = owners[i]->slot->type();
        results[i].suggest_name(owners[i]->slot->variable->name);
        if (i < cells.size())
            cells[i] = b.apply(operation_of(owners[i]->combiner, type),
                               {cells[i], b.cast(results[i], type)});
        else
            join_bins(*owners[i], results[i]);
    }
    updates.set_cells(cells);
    return {results.begin() + std::ssize(owners), results.end()};
}

} // namespace kiln::frontend
