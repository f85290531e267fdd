#include "frontend/lower/flow_body.h"

#include "frontend/lower/statements.h"
#include "ir/folding.h"

namespace kiln::frontend {
namespace {

using Kind = ast::FlowOp::Kind;

void declare_deposit(Frame& frame, const SlotUpdate& update) {
    const Slot& slot = *update.slot;
    Value identity = ir::identity_of(update.combiner, slot.type());
    const Array identities =
        computed_array(slot.type(), shape_of(slot.start),
                       [identity](ir::Builder&, const Values&) { return identity; });
    frame.add(
        {slot.variable->name, Variable::Kind::Constant, identities, true, slot.variable->location});
    Variable& position = frame.add({"", Variable::Kind::Mutable, typed(Value::index(0))});
    frame.deposits[update.statement] = {&position,
                                        &frame.add({"", Variable::Kind::Mutable, typed(identity)})};
}

Value binned_term(ir::Builder& builder, const Frame::Deposit& deposit) {
    const Value term = values_of(deposit.term->value)[0];
    const ScalarType type = storage_type(term.element());
    return builder.make(ir::Binned{},
                        {values_of(deposit.position->value)[0], builder.cast(term, type)},
                        ir::Type::scalar(type));
}

} // namespace

BodyState lower_body(Context& cx, const ast::FlowOp& op, const ast::Name& element,
                     const SlotUpdates& updates, const BodyState& before) {
    const BodyScope scope(cx);
    Frame& frame = *cx.frame;
    const bool writes = op.kind == Kind::Self || op.kind == Kind::Pairwise || op.kind == Kind::Scan;
    std::vector<const Variable*> elements;
    for (const Records& record : before.elements)
        elements.push_back(
            &cx.declare({element.text + (elements.empty() ? "" : ".other"), element.location},
                        writes ? Variable::Kind::Mutable : Variable::Kind::FoldedElement, record));
    std::vector<const Variable*> slots;
    std::span<const Value> cells = before.cells;
    for (const SlotUpdate& update : updates.whole)
        slots.push_back(&frame.add({update.slot->variable->name, Variable::Kind::Mutable,
                                    with_values(update.slot->start, cells), true,
                                    update.slot->variable->location}));
    for (const SlotUpdate& update : updates.binned)
        declare_deposit(frame, update);

    lower_block(cx, op.body);

    cx.at(op.location);
    BodyState after;
    for (const Variable* variable : elements)
        after.elements.push_back(*variable->value.as<Records>());
    for (const Variable* variable : slots)
        after.cells = ir::join(std::move(after.cells), values_of(variable->value));
    for (const SlotUpdate& update : updates.binned)
        after.cells.push_back(binned_term(cx.builder, frame.deposits.at(update.statement)));
    return after;
}

} // namespace kiln::frontend
