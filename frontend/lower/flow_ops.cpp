#include "frontend/lower/flow_ops.h"

#include "frontend/lower/access.h"
#include "frontend/lower/assignments.h"
#include "frontend/lower/control.h"
#include "frontend/lower/flow_body.h"
#include "frontend/lower/reductions.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

using Kind = ast::FlowOp::Kind;

ir::Origins origins_of(const ast::FlowOp& op) {
    return {{std::string(name_of(op.kind)), op.location}};
}

Group group_of(std::span<const Value> arrays) {
    Group group;
    for (const Value& array : arrays)
        group.members.emplace_back(stored_array(array));
    return group;
}

class Chain {
public:
    Chain(Context& cx, const ast::Flow& flow, const Operand& source, bool in_place)
        : cx_(cx), flow_(flow), in_place_(in_place), outer_variables_(cx.frame->variables().size()),
          scope_(*cx.frame), records_(cx.frame->add({"", Variable::Kind::Mutable, source})),
          domain_(shape_of(source)), slots_(cx, flow.ops) {}

    FlowResult lower() {
        lower_ops(flow_.ops);
        return {records_.value, slots_.results()};
    }

private:
    void lower_ops(const std::vector<ast::FlowOp>& ops) {
        for (const ast::FlowOp& op : ops) {
            cx_.at(op.location);
            cx_.recovering([&] { lower_op(op); });
            if (in_place_)
                write_back();
        }
    }

    /// The source's names mean what they did before the flow, even if a slot or a counter has one.
    void write_back() {
        const llvm::SaveAndRestore hidden(cx_.frame->first_hidden, outer_variables_);
        update_place(cx_, *flow_.source, [&](const Operand&) { return records_.value; });
    }

    void lower_op(const ast::FlowOp& op) {
        if (op.kind == Kind::Step)
            return lower_step(op);
        const SlotUpdates updates = slots_.updates_in(op);
        if (visits_pairs(op.kind))
            lower_pairs(op, updates);
        else if (!updates.why_ordered.empty())
            lower_in_order(op, updates);
        else if (!updates.whole.empty() && updates.whole[0].slot->per_record != nullptr)
            lower_per_record(op, updates);
        else
            lower_as_sweep(op, updates);
    }

    Records record_with(Values fields, const Value& index) const {
        return {records_.value.as<Records>()->record,
                {},
                {},
                std::move(fields),
                Scalar{index, false, Bounds{0, domain_[0] - 1}}};
    }

    Values read_all(const Values& arrays, const Value& index) {
        Values elements;
        for (const Value& array : arrays)
            elements.push_back(cx_.builder.read(array, {&index, 1}));
        return elements;
    }

    BodyState run_body(const ast::FlowOp& op, const SlotUpdates& updates, const Value& index,
                       Values cells) {
        const Records element = record_with(read_all(values_of(records_.value), index), index);
        return lower_body(cx_, op, flow_.element, updates, {{element}, std::move(cells)});
    }

    void set_fields(std::span<const Value> fields) {
        records_.value = with_values(records_.value, fields);
        suggest_name(records_.value, flow_.element.text);
    }

    void lower_as_sweep(const ast::FlowOp& op, const SlotUpdates& updates) {
        set_fields(slots_.fold(updates, domain_, origins_of(op), [&](const Value& index) {
            const BodyState after = run_body(op, updates, index, updates.identities());
            return ir::join(after.cells, after.elements[0].fields);
        }));
    }

    void lower_in_order(const ast::FlowOp& op, const SlotUpdates& updates) {
        if (op.kind == Kind::Scan)
            for (const ast::Slot& slot : op.slots)
                slots_[slot.name.text].variable->value = slots_[slot.name.text].start;
        note_fold_over(cx_, domain_);
        loop(cx_, {false, origins_of(op), {updates.why_ordered, {}}}, typed(Value::index(0)),
             typed(cx_.builder.extent(domain_[0])), [&](const Scalar& i) {
                 const BodyState after = run_body(op, updates, i.value, updates.cells());
                 records_.value = with_element(cx_, records_.value, {i.value}, after.elements[0]);
                 updates.set_cells(after.cells);
                 return Value::boolean(false);
             });
    }

    /// One array per cell, in which each record keeps a running result of its own.
    Values fresh_accumulators(const SlotUpdates& updates) {
        Values arrays = cx_.builder.sweep({domain_, {}, ir::Order::Any, false, {}},
                                          [&](const Values&) { return updates.identities(); });
        for (auto array = arrays.begin(); const SlotUpdate& update : updates.whole)
            for (std::size_t cell = 0; cell < values_of(update.slot->start).size(); ++cell)
                array++->suggest_name(update.slot->variable->name);
        return arrays;
    }

    void fold_accumulators(const SlotUpdates& updates, const Values& accumulators,
                           const ir::Origins& origins) {
        slots_.fold(updates, domain_, origins,
                    [&](const Value& index) { return read_all(accumulators, index); });
    }

    static Values accumulators_of(const SlotUpdates& updates) {
        Values arrays;
        for (const SlotUpdate& update : updates.whole)
            arrays = ir::join(std::move(arrays), values_of(update.slot->per_record->value));
        return arrays;
    }

    void lower_per_record(const ast::FlowOp& op, const SlotUpdates& updates) {
        const Values running = cx_.builder.sweep(
            {domain_, {}, ir::Order::Any, false, origins_of(op)}, [&](const Values& i) {
                return run_body(op, updates, i[0], read_all(accumulators_of(updates), i[0])).cells;
            });
        std::span<const Value> rest = running;
        for (const SlotUpdate& update : updates.whole) {
            Slot& slot = *update.slot;
            slot.per_record->value = with_values(slot.per_record->value, rest);
            slot.updated_by = origins_of(op);
            suggest_name(slot.per_record->value, slot.variable->name);
        }
    }

    /// Slots that may be folded become hidden fields of the first record of each pair.
    void lower_pairs(const ast::FlowOp& op, const SlotUpdates& updates) {
        const bool folds = updates.why_ordered.empty();
        const Values fields = values_of(records_.value);
        const Values hidden = folds ? fresh_accumulators(updates) : Values();
        const Values carried = folds ? Values() : updates.cells();
        note_fold_over(cx_, domain_);

        ir::Pairs pairs{{}, origins_of(op), updates.why_ordered};
        for (const ir::Field& field : ir::fields_of(*records_.value.as<Records>()->record))
            pairs.fields.push_back(field.name);
        for (const SlotUpdate& update : folds ? updates.whole : std::vector<SlotUpdate>())
            pairs.fields.insert(pairs.fields.end(), values_of(update.slot->start).size(),
                                update.slot->variable->name);
        ir::Node node{pairs, ir::join(ir::join(fields, hidden), carried), {}, {}, op.location};
        node.results = ir::twins(node.operands);
        node.regions.push_back(pair_region(op, updates, hidden, carried));

        const Values results = cx_.builder.append(std::move(node));
        const Values slot_results(results.begin() + std::ssize(fields), results.end());
        set_fields(results);
        if (folds)
            fold_accumulators(updates, slot_results, origins_of(op));
        else
            updates.set_cells(slot_results);
    }

    ir::Region pair_region(const ast::FlowOp& op, const SlotUpdates& updates, const Values& hidden,
                           const Values& carried) {
        const auto elements_of = [](const Values& arrays) {
            Values elements;
            for (const Value& array : arrays)
                elements.emplace_back(ir::Type::scalar(array.element()));
            return elements;
        };
        const ir::Type index = ir::Type::scalar(ScalarType::I64);
        const Values indices = {Value(index, "i"), Value(index, "j")};
        const Values other_hidden = elements_of(hidden);
        BodyState before{{}, hidden.empty() ? ir::twins(carried) : elements_of(hidden)};
        for (const Value& position : indices)
            before.elements.push_back(
                record_with(elements_of(values_of(records_.value)), position));
        const auto flatten = [&](const BodyState& state) {
            const Values self =
                ir::join(state.elements[0].fields, hidden.empty() ? Values() : state.cells);
            return ir::join(ir::join(self, state.elements[1].fields),
                            hidden.empty() ? state.cells : other_hidden);
        };
        cx_.builder.open(ir::join(indices, flatten(before)));
        return cx_.builder.close(flatten(lower_body(cx_, op, flow_.element, updates, before)));
    }

    bool only_maps_and_folds(const ast::FlowOp& op) const {
        if (op.kind == Kind::Self)
            return std::ranges::none_of(
                slots_.uses_in(op), [](const auto& use) { return use.second.update.has_value(); });
        return op.kind == Kind::Reduce ||
               (op.kind == Kind::Step && std::ranges::all_of(op.repeated, [&](const auto& inner) {
                    return only_maps_and_folds(inner);
                }));
    }

    /// The slots to give each record its own copy of. There are none unless every record can run
    /// all the steps without waiting for any other.
    SlotUpdates independent_updates(const ast::FlowOp& step) {
        SlotUpdates updates;
        for (const auto& [name, use] : slots_.uses_in(step)) {
            Slot& slot = slots_[name];
            if (!use.update)
                continue;
            if (use.read || !use.combiner || slot.is_stored() || slot.per_record != nullptr)
                return {};
            updates.whole.push_back({&slot, *use.combiner, nullptr});
        }
        return only_maps_and_folds(step) ? updates : SlotUpdates();
    }

    void lower_step(const ast::FlowOp& op) {
        const Scalar begin = lower_range_bound(cx_, *op.steps.begin);
        const Scalar end = lower_range_bound(cx_, *op.steps.end);
        cx_.at(op.location);
        const BlockScope scope(*cx_.frame);
        const SlotUpdates deferred = independent_updates(op);
        for (const SlotUpdate& update : deferred.whole) {
            const Group accumulators = group_of(fresh_accumulators({{update}, {}, ""}));
            update.slot->per_record = &cx_.frame->add({"", Variable::Kind::Mutable, accumulators});
        }
        loop(cx_, {}, begin, end, [&](const Scalar& counter) {
            const BlockScope steps(*cx_.frame);
            if (!op.steps.counter.text.empty())
                cx_.declare(op.steps.counter, Variable::Kind::Counter, counter);
            counter.value.suggest_name("step");
            lower_ops(op.repeated);
            return Value::boolean(false);
        });
        if (!deferred.whole.empty())
            fold_accumulators(deferred, accumulators_of(deferred),
                              deferred.whole[0].slot->updated_by);
        for (const SlotUpdate& update : deferred.whole)
            update.slot->per_record = nullptr;
    }

    Context& cx_;
    const ast::Flow& flow_;
    bool in_place_;
    std::size_t outer_variables_;
    BlockScope scope_;
    Variable& records_;
    ir::Shape domain_;
    Slots slots_;
};

} // namespace

FlowResult lower_flow_ops(Context& cx, const ast::Flow& flow, const Operand& source,
                          bool in_place) {
    return Chain(cx, flow, source, in_place).lower();
}

} // namespace kiln::frontend
