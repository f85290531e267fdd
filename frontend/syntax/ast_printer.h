// The syntax tree as text, for `kiln dump` and for messages.
#pragma once

#include "frontend/syntax/ast.h"

namespace kiln::frontend::ast {

/// As source, with parentheses around each operation inside another.
std::string to_text(const Expression& expression);

/// An outline, with one line per declaration, statement and op.
std::string to_text(const File& file);

} // namespace kiln::frontend::ast
