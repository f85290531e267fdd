// Source text to syntax tree.
#pragma once

#include "frontend/syntax/ast.h"
#include "frontend/syntax/lexer.h"

namespace kiln::frontend {

/// `source` must be held by `diagnostics`. After an error the tree lacks what did not parse.
ast::File parse(std::string_view source, ir::Diagnostics& diagnostics);

/// Parses likewise, and gives the tokens, with what each has turned out to be.
std::vector<Token> parse_to_tokens(std::string_view source, ir::Diagnostics& diagnostics);

} // namespace kiln::frontend
