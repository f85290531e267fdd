#include "frontend/lower/flow_ops.h"

#include "frontend/lower/access.h"
#include "frontend/lower/arrays.h"
#include "frontend/lower/control.h"
#include "frontend/lower/expressions.h"
#include "frontend/lower/reductions.h"
#include "frontend/lower/slot_uses.h"
#include "frontend/lower/statements.h"
#include "frontend/lower/types.h"
#include "ir/folding.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

using Kind = ast::FlowOp::Kind;

struct Slot {
    Variable* variable = nullptr;
    Operand start;
    /// Within a step that only maps and folds: each record's own running result.
    Variable* per_record = nullptr;
    ir::Origins updated_by;

    ScalarType type() const { return element_type(start); }
};

/// A slot that an op updates.
struct Update {
    Slot* slot;
    ir::Combiner combiner;
};

bool only_maps_and_folds(const ast::FlowOp& op) {
    return op.kind == Kind::Self || op.kind == Kind::Reduce ||
           (op.kind == Kind::Step && std::ranges::all_of(op.repeated, only_maps_and_folds));
}

class Chain {
public:
    Chain(Context& cx, const ast::Flow& flow, const Operand& source, bool in_place)
        : cx_(cx), flow_(flow), in_place_(in_place), scope_(*cx.frame),
          records_(cx.frame->add({"", Variable::Kind::Mutable, source})),
          domain_(shape_of(source)) {}

    FlowResult lower() {
        std::vector<const ast::Slot*> declarations;
        collect_slots(flow_.ops, declarations);
        declare_slots(declarations);
        lower_ops(flow_.ops);
        Group slots;
        for (const ast::Slot* declaration : declarations) {
            slots.names.push_back(declaration->name.text);
            slots.members.push_back(slots_.at(declaration->name.text).variable->value);
            suggest_name(slots.members.back(), slots.names.back());
        }
        return {records_.value, slots};
    }

private:
    void collect_slots(const std::vector<ast::FlowOp>& ops, std::vector<const ast::Slot*>& all) {
        for (const ast::FlowOp& op : ops) {
            for (const ast::Slot& slot : op.slots) {
                cx_.at(slot.name.location);
                if (!slot_names_.insert(slot.name.text).second)
                    cx_.fail("duplicate-name",
                             "the slot " + quote(slot.name.text) + " is declared twice");
                all.push_back(&slot);
            }
            collect_slots(op.repeated, all);
        }
    }

    /// Starts are evaluated before any slot is in scope.
    void declare_slots(const std::vector<const ast::Slot*>& declarations) {
        SlotUses uses;
        for (const ast::FlowOp& op : flow_.ops)
            add_slot_uses(uses, op, slot_names_);
        for (const ast::Slot* slot : declarations)
            slots_[slot->name.text].start = start_of(*slot, uses[slot->name.text]);
        for (const ast::Slot* declaration : declarations) {
            Slot& slot = slots_[declaration->name.text];
            slot.variable = &cx_.declare(declaration->name, Variable::Kind::Mutable, slot.start);
            slot.variable->is_slot = true;
        }
    }

    Operand start_of(const ast::Slot& slot, const SlotUse& use) {
        const Type type = resolve_type(cx_, slot.type);
        const auto* element = std::get_if<ScalarType>(&type.element);
        if (element == nullptr || !type.shape.empty())
            cx_.fail("unsupported", "a slot holds one scalar");
        if (slot.start)
            return as_variable(cx_, lower_as(cx_, *slot.start, type, quote(slot.name.text)));
        const ir::Combiner combiner = use.combiner.value_or(ir::Combiner::Sum);
        return typed(combiner == ir::Combiner::Sum ? Value::number(*element, 0)
                                                   : ir::identity_of(combiner, *element));
    }

    SlotUses uses_of(const ast::FlowOp& op) const {
        SlotUses uses;
        add_slot_uses(uses, op, slot_names_);
        return uses;
    }

    std::vector<Update> updates_of(const ast::FlowOp& op) {
        std::vector<Update> updates;
        for (const auto& [name, use] : uses_of(op))
            if (use.update)
                updates.push_back({&slots_.at(name), use.combiner.value_or(ir::Combiner::Sum)});
        return updates;
    }

    void lower_ops(const std::vector<ast::FlowOp>& ops) {
        for (const ast::FlowOp& op : ops) {
            cx_.at(op.location);
            cx_.recovering([&] { lower_op(op); });
            if (in_place_)
                update_place(cx_, *flow_.source, [&](const Operand&) { return records_.value; });
        }
    }

    void lower_op(const ast::FlowOp& op) {
        switch (op.kind) {
        case Kind::Self: return updates_of(op).empty() ? lower_self(op) : lower_in_order(op);
        case Kind::Reduce: return lower_reduce(op);
        case Kind::ReduceExact:
        case Kind::Scan: return lower_in_order(op);
        case Kind::Step: return lower_step(op);
        case Kind::Pairwise:
        case Kind::ReducePairs:
            cx_.fail("unsupported", quote(name_of(op.kind)) + " is not supported");
        }
    }

    ir::Origins origins_of(const ast::FlowOp& op) const {
        return {{std::string(name_of(op.kind)), op.location}};
    }

    /// Runs the body on one record. `slots` holds the values of the updated slots, in and out.
    Operand run_body(const ast::FlowOp& op, const Value& index, const std::vector<Update>& updates,
                     Values& slots) {
        Operand element = element_of(cx_, records_.value, {index});
        std::get<Records>(element.kind).position = Scalar{index, false, Bounds{0, domain_[0] - 1}};
        const BodyScope scope(cx_);
        const bool folds = op.kind == Kind::Reduce || op.kind == Kind::ReduceExact;
        const Variable& variable =
            cx_.declare(flow_.element,
                        folds ? Variable::Kind::FoldedElement : Variable::Kind::Mutable, element);
        std::vector<const Variable*> inner_slots;
        for (std::size_t i = 0; i < updates.size(); ++i)
            inner_slots.push_back(&cx_.frame->add(
                {updates[i].slot->variable->name, Variable::Kind::Mutable, typed(slots[i]), true}));
        lower_block(cx_, op.body);
        for (std::size_t i = 0; i < updates.size(); ++i)
            slots[i] = inner_slots[i]->value.as<Scalar>()->value;
        cx_.at(op.location);
        return variable.value;
    }

    void lower_self(const ast::FlowOp& op) {
        records_.value = for_each_element(cx_, domain_, "self", [&](const Values& indices) {
            Values no_slots;
            return Operands{run_body(op, indices[0], {}, no_slots)};
        })[0];
        suggest_name(records_.value, flow_.element.text);
    }

    void lower_in_order(const ast::FlowOp& op) {
        if (op.kind == Kind::Scan)
            for (const ast::Slot& slot : op.slots)
                slots_.at(slot.name.text).variable->value = slots_.at(slot.name.text).start;
        const std::vector<Update> updates = updates_of(op);
        note_fold_over(cx_, domain_);
        const std::string why =
            op.kind == Kind::Self ? "it updates the slot " + quote(updates[0].slot->variable->name)
                                  : "its contract is exact";
        const Scalar count{cx_.builder.extent(domain_[0]), false, {}};
        loop(cx_, {false, origins_of(op), why}, typed(Value::index(0)), count,
             [&](const Scalar& i) {
                 Values slots;
                 for (const Update& update : updates)
                     slots.push_back(update.slot->variable->value.as<Scalar>()->value);
                 const Operand element = run_body(op, i.value, updates, slots);
                 records_.value = with_element(cx_, records_.value, {i.value}, element);
                 for (std::size_t k = 0; k < updates.size(); ++k)
                     updates[k].slot->variable->value = typed(slots[k]);
                 return Value::boolean(false);
             });
    }

    void require_associative(const ast::FlowOp& op) {
        const std::string hint = "a `reduce` may reassociate, so a slot takes only one of `+=` and "
                                 "`-=`, `*=`, `min`, `max`, `and` and `or`; `reduce(exact)` allows "
                                 "any update";
        for (const auto& [name, use] : uses_of(op)) {
            if (use.irregular_update)
                cx_.diagnostics.error(
                    *use.irregular_update, "not-associative",
                    "the updates of " + quote(name) + " are not one associative fold", hint);
            else if (use.update && use.read)
                cx_.diagnostics.error(*use.read, "not-associative",
                                      quote(name) + " is read while it is being folded", hint);
        }
    }

    /// Folds one term per record into each slot.
    void fold_into_slots(const std::vector<Update>& updates, const ir::Origins& origins,
                         llvm::function_ref<Values(const Value& index)> terms_at) {
        ir::Builder& builder = cx_.builder;
        ir::Sweep sweep{domain_, {}, ir::Order::Blocked, false, origins};
        for (const auto& [slot, combiner] : updates)
            sweep.folds.push_back(combiner_of_terms(combiner, slot->type()));
        note_fold_over(cx_, domain_);
        const Values folded = builder.sweep(sweep, [&](const Values& indices) {
            Values terms = terms_at(indices[0]);
            for (Value& term : terms)
                term = to_term(builder, term);
            return terms;
        });
        for (std::size_t i = 0; i < updates.size(); ++i) {
            const auto& [slot, combiner] = updates[i];
            Operand& value = slot->variable->value;
            folded[i].suggest_name(slot->variable->name);
            value = typed(
                builder.apply(operation_of(combiner, slot->type()),
                              {value.as<Scalar>()->value, builder.cast(folded[i], slot->type())}));
        }
    }

    void lower_reduce(const ast::FlowOp& op) {
        require_associative(op);
        const std::vector<Update> updates = updates_of(op);
        const bool is_deferred = !updates.empty() && updates[0].slot->per_record != nullptr;
        const auto terms_at = [&](const Value& index) {
            Values slots;
            for (const auto& [slot, combiner] : updates)
                slots.push_back(is_deferred
                                    ? element_at(cx_.builder, slot->per_record->value, {index})
                                    : ir::identity_of(combiner, slot->type()));
            run_body(op, index, updates, slots);
            return slots;
        };
        if (!is_deferred)
            return fold_into_slots(updates, origins_of(op), terms_at);
        const Values running =
            cx_.builder.sweep({domain_, {}, ir::Order::Any, false, origins_of(op)},
                              [&](const Values& indices) { return terms_at(indices[0]); });
        for (std::size_t i = 0; i < updates.size(); ++i) {
            running[i].suggest_name(updates[i].slot->variable->name);
            updates[i].slot->per_record->value = stored_array(running[i]);
            updates[i].slot->updated_by = origins_of(op);
        }
    }

    bool updates_slots_in_self(const ast::FlowOp& op) {
        return (op.kind == Kind::Self && !updates_of(op).empty()) ||
               std::ranges::any_of(op.repeated,
                                   [&](const auto& o) { return updates_slots_in_self(o); });
    }

    /// Whether each record can run all the steps without waiting for any other.
    bool is_independent(const ast::FlowOp& step) {
        return only_maps_and_folds(step) && !updates_slots_in_self(step) &&
               std::ranges::none_of(uses_of(step), [](const auto& entry) {
                   const SlotUse& use = entry.second;
                   return use.update && (use.read || !use.combiner);
               });
    }

    void lower_step(const ast::FlowOp& op) {
        const Scalar begin = lower_range_bound(cx_, *op.steps.begin);
        const Scalar end = lower_range_bound(cx_, *op.steps.end);
        cx_.at(op.location);
        std::vector<Update> deferred = is_independent(op) ? updates_of(op) : std::vector<Update>();
        std::erase_if(deferred, [](const Update& u) { return u.slot->per_record != nullptr; });

        const BlockScope scope(*cx_.frame);
        for (const auto& [slot, combiner] : deferred) {
            const Value identity = ir::identity_of(combiner, slot->type());
            const Values starts =
                cx_.builder.sweep({domain_, {}, ir::Order::Any, false, {}},
                                  [&](const Values&) { return Values{identity}; });
            starts[0].suggest_name(slot->variable->name);
            slot->per_record =
                &cx_.frame->add({"", Variable::Kind::Mutable, stored_array(starts[0])});
        }
        loop(cx_, {}, begin, end, [&](const Scalar& counter) {
            const BlockScope steps(*cx_.frame);
            counter.value.suggest_name(op.steps.counter.text.empty() ? "step"
                                                                     : op.steps.counter.text);
            if (!op.steps.counter.text.empty())
                cx_.declare(op.steps.counter, Variable::Kind::Counter, counter);
            lower_ops(op.repeated);
            return Value::boolean(false);
        });
        if (!deferred.empty())
            fold_into_slots(deferred, deferred[0].slot->updated_by, [&](const Value& index) {
                Values terms;
                for (const Update& update : deferred)
                    terms.push_back(element_at(
                        cx_.builder, std::exchange(update.slot->per_record, nullptr)->value,
                        {index}));
                return terms;
            });
    }

    Context& cx_;
    const ast::Flow& flow_;
    bool in_place_;
    BlockScope scope_;
    Variable& records_;
    ir::Shape domain_;
    std::set<std::string> slot_names_;
    std::map<std::string, Slot> slots_;
};

} // namespace

FlowResult lower_flow_ops(Context& cx, const ast::Flow& flow, const Operand& source,
                          bool in_place) {
    return Chain(cx, flow, source, in_place).lower();
}

} // namespace kiln::frontend
