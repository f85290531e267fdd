// What the types written in source stand for.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

/// A scalar type, or a type variable of the current function.
std::optional<ScalarType> find_scalar_type(const Context& cx, const std::string& name);

ir::Element resolve_element(Context& cx, const ast::Name& name);
Type resolve_type(Context& cx, const ast::Type& type);

/// Extents for these lengths, after checks that they are not negative and that their product fits.
ir::Shape checked_shape(Context& cx, const std::vector<Scalar>& lengths);

} // namespace kiln::frontend
