// The value of an expression.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

Operand lower_expression(Context& cx, const ast::Expression& expression);

/// The same where literals have that shape, which a record literal needs. It may be null.
Operand lower_for(Context& cx, const ast::Expression& expression, const ir::RecordPtr& record);

/// The same, converted to the type.
Operand lower_as(Context& cx, const ast::Expression& expression, const Type& type,
                 const std::string& what);

} // namespace kiln::frontend
