// Fills in the context's survey, if it has one. All but the first speak of the current place.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

void note_variable(const Context& cx, ir::Location place, const Variable& variable);
void note_value(const Context& cx, const Operand& value);

// These come before the name is looked up, which may fail.
void note_name(Context& cx, const std::string& name);
void note_member(Context& cx, const Operand& owner, const std::string& name);

} // namespace kiln::frontend
