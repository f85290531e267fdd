#include "frontend/lower/slot_uses.h"

#include "frontend/syntax/ast_printer.h"

namespace kiln::frontend {
namespace {

using ast::Expression;
using ir::Combiner;

struct Form {
    Combiner combiner;
    bool commutes;
};

std::optional<Form> form_of(const Expression& expression) {
    static const std::map<std::string_view, Form> forms = {
        {"+", {Combiner::Sum, true}},     {"-", {Combiner::Sum, false}},
        {"*", {Combiner::Product, true}}, {"min", {Combiner::Min, true}},
        {"max", {Combiner::Max, true}},   {"and", {Combiner::Min, true}},
        {"or", {Combiner::Max, true}}};
    std::string_view spelling;
    if (const auto* op = expression.as<ast::Operator>())
        spelling = op->spelling;
    else if (const auto* call = expression.as<ast::Call>();
             call != nullptr && call->keywords.empty())
        spelling = call->callee;
    if (expression.operands.size() != 2 || !forms.contains(spelling))
        return std::nullopt;
    return forms.at(spelling);
}

/// The mention of `target` that `value` combines other terms into, if there is one.
const Expression* accumulator_in(const Expression& value, const std::string& target,
                                 Combiner combiner) {
    const Expression& expression = uncommented(value);
    if (root_of(expression) != nullptr)
        return to_text(expression) == target ? root_of(expression) : nullptr;
    const std::optional<Form> form = form_of(expression);
    if (!form || form->combiner != combiner)
        return nullptr;
    const Expression* left = accumulator_in(*expression.operands[0], target, combiner);
    return left != nullptr || !form->commutes
               ? left
               : accumulator_in(*expression.operands[1], target, combiner);
}

class UseFinder {
public:
    UseFinder(SlotUses& uses, const std::set<std::string>& slots) : uses_(uses), slots_(slots) {}

    void visit(const ast::Statement& statement) {
        std::set<const Expression*> updating;
        if (const auto* assignment = statement.as<ast::Assignment>())
            updating = note_update(*assignment, statement.location);
        for (const ast::Expr& expression : expressions_of(statement))
            note_reads(*expression, updating);
        if (const auto* loop = statement.as<ast::For>())
            for_each_statement(loop->body, [&](const ast::Statement& inner) {
                const auto* assignment = inner.as<ast::Assignment>();
                if (SlotUse* use =
                        assignment != nullptr ? use_of(root_of(*assignment->target)) : nullptr)
                    use->is_updated_in_loop = true;
            });
    }

    void note_reads(const Expression& expression, const std::set<const Expression*>& except) {
        for_each_subexpression(expression, [&](const Expression& part) {
            if (SlotUse* use = use_of(&part); use != nullptr && !except.contains(&part))
                use->read = use->read.value_or(part.location);
        });
    }

private:
    SlotUse* use_of(const Expression* expression) {
        const auto* name = expression != nullptr ? expression->as<ast::Reference>() : nullptr;
        return name != nullptr && slots_.contains(name->name) ? &uses_[name->name] : nullptr;
    }

    /// Returns the mentions of the slot that are part of the update itself.
    std::set<const Expression*> note_update(const ast::Assignment& assignment, ir::Location at) {
        const Expression* root = root_of(*assignment.target);
        SlotUse* use = use_of(root);
        if (use == nullptr)
            return {};
        const std::optional<Form> form = form_of(uncommented(*assignment.value));
        const Expression* accumulator =
            form ? accumulator_in(*assignment.value, to_text(*assignment.target), form->combiner)
                 : nullptr;
        if (form && accumulator != nullptr && (!use->update || use->combiner == form->combiner)) {
            use->combiner = form->combiner;
        } else {
            use->combiner = std::nullopt;
            use->irregular_update = use->irregular_update.value_or(at);
        }
        use->update = use->update.value_or(at);
        use->assignments.push_back(&assignment);
        return {root, accumulator};
    }

    SlotUses& uses_;
    const std::set<std::string>& slots_;
};

} // namespace

void add_slot_uses(SlotUses& uses, const ast::FlowOp& op, const std::set<std::string>& slots) {
    UseFinder finder(uses, slots);
    for_each_statement(op.body, [&](const ast::Statement& statement) { finder.visit(statement); });
    for (const ast::FlowOp& inner : op.repeated) {
        if (inner.kind == ast::FlowOp::Kind::Step) {
            finder.note_reads(*inner.steps.begin, {});
            finder.note_reads(*inner.steps.end, {});
        }
        add_slot_uses(uses, inner, slots);
    }
}

} // namespace kiln::frontend
