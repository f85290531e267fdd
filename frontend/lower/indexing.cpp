#include "frontend/lower/indexing.h"

#include "frontend/lower/assignments.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/expressions.h"
#include "frontend/lower/names.h"
#include "frontend/lower/updates.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

using ast::Expression;
using Update = llvm::function_ref<Operand(const Operand&)>;

/// What one pair of brackets holds.
struct Brackets {
    std::vector<Selector> selectors;
    ir::Location location;
};

/// Those that have a value, from left to right.
void add_subscripts(Context& cx, const Expression& commented_place,
                    std::vector<const Expression*>& subscripts) {
    const Expression& place = uncommented(commented_place);
    if (place.as<ast::Index>() == nullptr && place.as<ast::Member>() == nullptr)
        return;
    add_subscripts(cx, *place.operands[0], subscripts);
    for (const ast::Expr& selector : std::span(place.operands).subspan(1))
        for (const ast::Expr& part : selector->as<ast::Slice>() != nullptr
                                         ? std::span(selector->operands)
                                         : std::span(&selector, 1))
            if (uncommented(*part).as<ast::Ellipsis>() == nullptr && !is_none(cx, *part))
                subscripts.push_back(part.get());
}

Subscript lower_subscript(Context& cx, const Expression& expression) {
    const auto fixed = cx.frame->fixed_subscripts.find(&expression);
    cx.at(uncommented(expression).location);
    return {fixed != cx.frame->fixed_subscripts.end() ? fixed->second
                                                      : lower_expression(cx, expression),
            holds_literal_integers(expression)};
}

std::int64_t lower_step(Context& cx, const Expression& expression) {
    const Value step =
        to_index(cx, lower_subscript(cx, expression).value, "the step of a slice").value;
    if (!step.is_constant() || step.as_integer() == 0)
        cx.fail("bad-stride", "the step of a slice must be a constant that is not zero");
    // No axis is longer than this, so a longer step takes the same single element.
    constexpr std::int64_t longest = std::int64_t{1} << 62;
    return std::clamp(step.as_integer(), -longest, longest);
}

Selector lower_selector(Context& cx, const Expression& expression) {
    if (uncommented(expression).as<ast::Ellipsis>() != nullptr)
        return Ellipsis{};
    if (is_none(cx, expression))
        return NewAxis{};
    if (expression.as<ast::Slice>() == nullptr)
        return lower_subscript(cx, expression);
    Slice slice;
    const auto [start, stop, step] = parts_of_slice(expression);
    if (start != nullptr && !is_none(cx, *start))
        slice.start = lower_subscript(cx, *start);
    if (stop != nullptr && !is_none(cx, *stop))
        slice.stop = lower_subscript(cx, *stop);
    if (step != nullptr && !is_none(cx, *step))
        slice.step = lower_step(cx, *step);
    return slice;
}

Brackets lower_brackets(Context& cx, const Expression& index) {
    Brackets brackets{{}, index.location};
    for (const ast::Expr& selector : std::span(index.operands).subspan(1))
        brackets.selectors.push_back(lower_selector(cx, *selector));
    cx.at(index.location);
    return brackets;
}

/// Nothing unless each is one integer.
std::optional<std::vector<Subscript>> plain_subscripts(const Brackets& brackets) {
    std::vector<Subscript> subscripts;
    for (const Selector& selector : brackets.selectors) {
        const auto* subscript = std::get_if<Subscript>(&selector);
        if (subscript == nullptr || subscript->value.as<Array>() != nullptr)
            return std::nullopt;
        subscripts.push_back(*subscript);
    }
    return subscripts;
}

/// How many indices `element_of` and `with_element` need.
std::size_t fewest_indices(const Operand& operand, bool to_write) {
    if (const auto* records = operand.as<Records>())
        return records->inner.empty() ? records->outer.size() : 0;
    const auto* array = operand.as<Array>();
    return to_write && array != nullptr && array->items.empty() ? array->shape.size() : 0;
}

Operand updated(Context& cx, const Operand& whole, std::span<const Brackets> path, Update update) {
    if (path.empty())
        return update(whole);
    cx.at(path[0].location);
    const auto subscripts = plain_subscripts(path[0]);
    if (subscripts && subscripts->size() >= fewest_indices(whole, true)) {
        const Values indices = checked_indices(cx, whole, *subscripts);
        return with_element(cx, whole, indices,
                            updated(cx, element_of(cx, whole, indices), path.subspan(1), update));
    }
    const Selection selection = selection_of(cx, whole, path[0].selectors);
    const Operand part = updated(cx, selected(cx, whole, selection), path.subspan(1), update);
    cx.at(path[0].location);
    return with_selection(cx, whole, selection, part);
}

} // namespace

Operand lower_index(Context& cx, const Expression& index) {
    const Operand indexed = lower_expression(cx, *index.operands[0]);
    const auto* group = indexed.as<Group>();
    const auto* position = index.operands.back()->as<ast::Integer>();
    if (group != nullptr && position != nullptr && index.operands.size() == 2 &&
        position->value < group->members.size())
        return group->members[position->value];
    const Brackets brackets = lower_brackets(cx, index);
    if (indexed.as<LinearOperator>() != nullptr)
        cx.fail("misplaced-operator", "an operator cannot be indexed",
                "apply it to a vector or a matrix with `@`");
    const auto subscripts = plain_subscripts(brackets);
    if (subscripts && subscripts->size() >= fewest_indices(indexed, false))
        return element_of(cx, indexed, checked_indices(cx, indexed, *subscripts));
    return selected(cx, indexed, selection_of(cx, indexed, brackets.selectors));
}

Values lower_indices(Context& cx, const Expression& index, const Operand& indexed) {
    std::vector<Subscript> subscripts;
    for (const ast::Expr& subscript : std::span(index.operands).subspan(1))
        subscripts.push_back(lower_subscript(cx, *subscript));
    cx.at(index.location);
    return checked_indices(cx, indexed, subscripts);
}

void update_indexed(Context& cx, const Expression& index, Update update) {
    std::vector<const Expression*> written = {&index};
    while (written.back()->operands[0]->as<ast::Index>() != nullptr)
        written.push_back(written.back()->operands[0].get());
    update_place(cx, *written.back()->operands[0], [&](const Operand& whole) {
        std::vector<Brackets> path;
        for (const Expression* level : llvm::reverse(written)) {
            Brackets next = lower_brackets(cx, *level);
            // `m[i][j] = e` is `m[i, j] = e`, and copies no row.
            if (!path.empty() && plain_subscripts(path.back()) && plain_subscripts(next))
                llvm::append_range(path.back().selectors, next.selectors);
            else
                path.push_back(std::move(next));
        }
        return updated(cx, whole, path, update);
    });
}

FixedPlace::FixedPlace(Context& cx, const Expression& place) : frame_(*cx.frame) {
    add_subscripts(cx, place, subscripts_);
    Operands values;
    for (const Expression* subscript : subscripts_)
        values.push_back(lower_expression(cx, *subscript));
    for (const auto [subscript, value] : llvm::zip(subscripts_, values))
        frame_.fixed_subscripts.insert_or_assign(subscript, value);
}

FixedPlace::~FixedPlace() {
    for (const Expression* subscript : subscripts_)
        frame_.fixed_subscripts.erase(subscript);
}

bool is_none(Context& cx, const Expression& expression) {
    const auto* name = uncommented(expression).as<ast::Reference>();
    return name != nullptr && name->name == "None" && !names_a_value(cx, name->name);
}

} // namespace kiln::frontend
