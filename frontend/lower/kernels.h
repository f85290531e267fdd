// A whole function or program, lowered on its own.
#pragma once

#include "frontend/lower/functions.h"

namespace kiln::frontend {

/// `cx` is fresh. Returns nothing if the signature has an error.
std::optional<ir::Function> lower_kernel(Context& cx, const SourceFile& file,
                                         const ast::Function& function,
                                         const TypeArguments& type_arguments);

/// The top-level statements, as a kernel with no ports.
ir::Function lower_program(Context& cx, const SourceFile& file);

} // namespace kiln::frontend
