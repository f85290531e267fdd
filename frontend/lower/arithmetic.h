// Operators and elementwise functions on scalars and arrays, with NumPy's result types.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

/// `name` is the operator or function as written, for errors.
Operand apply(Context& cx, ir::Op op, const Operands& operands, std::string_view name);

/// Every operator but `and` and `or` on a scalar, which short-circuit.
Operand apply_operator(Context& cx, std::string_view spelling, const Operands& operands);

Operand power(Context& cx, const Operand& base, const Operand& exponent);

/// Converts the operands to `type`, and applies `function` to their elements.
/// The result adapts if it is a scalar and every operand does.
Operand elementwise(Context& cx, const Operands& operands, ScalarType type, ScalarType result,
                    const std::function<Value(ir::Builder&, const Values&)>& function);

/// The float type in which a function of these operands is computed.
ScalarType float_type(Context& cx, const Operands& operands);

} // namespace kiln::frontend
