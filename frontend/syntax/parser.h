// Source text to syntax tree.
#pragma once

#include "frontend/syntax/ast.h"

namespace kiln::frontend {

/// `source` must be held by `diagnostics`. After an error the tree lacks what did not parse.
ast::File parse(std::string_view source, ir::Diagnostics& diagnostics);

} // namespace kiln::frontend
