// Recognises syntax errors that are habits from other languages, and says what to write instead.
#pragma once

#include "frontend/syntax/token_stream.h"

#include <span>

namespace kiln::frontend {

struct Advice {
    std::string message; // empty if the parser's own will do
    std::string hint;
};

/// The parser cannot go on at `tokens[stuck]`, and blames `place`, whose line is looked at.
std::optional<Advice> advice_for(std::span<const Token> tokens, std::size_t stuck,
                                 ir::Location place);

/// For `owner.method(`, where `in` is at the bracket.
std::string method_hint(const TokenStream& in, const ast::Expression& owner,
                        const std::string& method);

} // namespace kiln::frontend
