#include "frontend/lower/frame.h"

#include <ranges>

namespace kiln::frontend {

Variable* Frame::find(std::string_view name) {
    const auto found = numbers_.find(name);
    if (found == numbers_.end())
        return nullptr;
    for (const std::size_t number : std::views::reverse(found->second)) {
        if (number >= first_hidden)
            continue;
        for (UsedVariables* used : open_)
            used->note(variables_[number]);
        return &variables_[number];
    }
    return nullptr;
}

Variable* Frame::find_root(const ast::Expression& place) {
    const ast::Expression* root = root_of(place);
    return root != nullptr ? find(root->as<ast::Reference>()->name) : nullptr;
}

bool Frame::is_writable(const Variable& variable) const {
    return variable.kind == Variable::Kind::Mutable && variable.number >= first_writable;
}

Variable& Frame::add(Variable variable) {
    variable.number = variables_.size();
    numbers_[variable.name].push_back(variable.number);
    if (variable.name.empty() || variable.is_slot)
        held_.push_back(variable.number);
    return variables_.emplace_back(std::move(variable));
}

void Frame::drop_from(std::size_t number) {
    for (; variables_.size() > number; variables_.pop_back())
        numbers_[variables_.back().name].pop_back();
    while (!held_.empty() && held_.back() >= number)
        held_.pop_back();
}

UsedVariables::UsedVariables(Frame& frame, bool is_loop)
    : frame_(frame), is_loop_(is_loop), first_(frame.first_writable),
      end_(frame.variables_.size()) {
    for (const std::size_t number : frame.held_)
        note(frame.variables_[number]);
    frame.open_.push_back(this);
}

void UsedVariables::note(Variable& variable) {
    const std::size_t number = variable.number;
    if (variable.kind != Variable::Kind::Mutable || number < first_ || number >= end_ ||
        before_.contains(number))
        return;
    const Values& starts = before_[number] = values_of(variable.value);
    if (!is_loop_)
        return;
    Values& carried = carried_[number];
    for (const Value& start : starts)
        carried.emplace_back(start.type());
    std::span<const Value> rest = carried;
    variable.value = with_values(std::move(variable.value), rest);
    if (!variable.name.empty())
        suggest_name(variable.value, variable.name);
    for (std::size_t i = 0; i < starts.size(); ++i)
        carried[i].suggest_name(starts[i].name());
}

UsedVariables::State UsedVariables::take() {
    State state;
    for (const std::size_t number : std::views::keys(before_))
        state[number] = values_of(frame_.variables_[number].value);
    const Values old = flatten(before_);
    std::span<const Value> rest = old;
    assign(rest);
    return state;
}

Values UsedVariables::flatten(const State& state) const {
    Values values;
    for (const auto& [number, old] : before_)
        values.append_range(state.contains(number) ? state.at(number) : old);
    return values;
}

void UsedVariables::assign(std::span<const Value>& values) {
    for (const std::size_t number : std::views::keys(before_)) {
        Operand& value = frame_.variables_[number].value;
        value = with_values(std::move(value), values);
    }
}

} // namespace kiln::frontend
