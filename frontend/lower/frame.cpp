#include "frontend/lower/frame.h"

#include <algorithm>
#include <ranges>

namespace kiln::frontend {

Variable* Frame::find(std::string_view name) {
    for (Variable& variable : std::views::reverse(variables))
        if (variable.name == name)
            return &variable;
    return nullptr;
}

bool Frame::is_writable(const Variable& variable) const {
    return variable.kind == Variable::Kind::Mutable &&
           std::ranges::none_of(variables | std::views::take(first_writable),
                                [&](const Variable& outer) { return &outer == &variable; });
}

Values Frame::state() const {
    Values values;
    for (const Variable& variable : variables | std::views::drop(first_writable))
        if (variable.kind == Variable::Kind::Mutable)
            values = ir::join(std::move(values), values_of(variable.value));
    return values;
}

void Frame::set_state(std::span<const Value>& values) {
    for (Variable& variable : variables | std::views::drop(first_writable))
        if (variable.kind == Variable::Kind::Mutable)
            variable.value = with_values(std::move(variable.value), values);
}

} // namespace kiln::frontend
