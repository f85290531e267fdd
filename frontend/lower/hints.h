// What to write instead, for the mistakes that a new user makes. Each is empty if nothing fits.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

/// For a name that is not declared, and is no mere misspelling.
std::string name_hint(const Context& cx, const std::string& name);
/// The same for one that is read, where it may be misspelt too.
std::string undeclared_hint(const Context& cx, const std::string& name);
/// For a name that a flow body assigns to: one that is not declared, and one from outside.
std::string slot_hint(const Context& cx, const std::string& name);
std::string outer_write_hint(const Context& cx, const Variable& variable);

// For a function, a type and a member that do not exist.
std::string function_hint(Context& cx, const std::string& name);
std::string type_hint(const Context& cx, const std::string& name);
std::string member_hint(const Context& cx, const Operand& owner, const std::string& name);

std::string non_number_hint(const Operand& operand);
std::string shape_hint(const Context& cx, const ir::Shape& given, const ir::Shape& wanted);
std::string broadcast_hint(const Context& cx, const ir::Shape& a, const ir::Shape& b);
std::string narrowing_hint(ScalarType given, ScalarType wanted);

} // namespace kiln::frontend
