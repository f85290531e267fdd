// Moving between the forms of an array: computed on demand, stored, or one scalar per element.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

/// The number of elements, if it is known.
std::optional<std::size_t> static_size(const ir::Shape& shape);

/// The indices of the element at a position in C order, for a shape of known size.
Values indices_at(const ir::Shape& shape, std::size_t position);

/// `option(position)`, as a chain of selects unless the position is a constant.
Value choose(ir::Builder& builder, const Value& position, std::size_t count,
             llvm::function_ref<Value(std::size_t)> option);

/// The element of an array, or a scalar itself.
Value element_at(ir::Builder& builder, const Operand& operand, const Values& indices);

/// The array as one IR value.
Value store(Context& cx, const Array& array);

Array array_of(Context& cx, ScalarType type, ir::Shape shape, Values items);

/// Every element as a scalar. The array must be small.
Values items_of(Context& cx, const Operand& operand);

/// Makes the operand fit to be used more than once, by computing it now.
Operand keep(Context& cx, Operand operand);

/// The form that variables have, which is the same for every value of one type.
Operand as_variable(Context& cx, Operand operand);

/// A variable's value before anything is assigned to it.
Operand undefined(Context& cx, const Type& type);

/// Applies `function` to corresponding elements of scalars and of arrays of one shape.
Operand map_elements(Context& cx, Operands operands, ScalarType result,
                     const std::function<Value(ir::Builder&, const Values&)>& function);

/// Runs `body` once per element of `shape`, and gathers each of its results, which are scalars or
/// single records, into an array. `origin` names the loop for `kiln explain`.
Operands for_each_element(Context& cx, const ir::Shape& shape, const std::string& origin,
                          llvm::function_ref<Operands(const Values& indices)> body);

/// The same elements under `shape`. That the two agree is proved, or checked at run time if an
/// extent is computed. Returns nothing if they may differ.
std::optional<Operand> with_shape(Context& cx, const Operand& operand, const ir::Shape& shape);

/// The shape of the first operand that has one, which the others are given. Fails if they differ.
ir::Shape unify_shapes(Context& cx, Operands& operands);

Operand broadcast(Context& cx, const Scalar& scalar, const ir::Shape& shape);

} // namespace kiln::frontend
