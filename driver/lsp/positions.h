// Places in a text as the protocol counts them: lines, and UTF-16 code units within a line.
#pragma once

#include "frontend/syntax/lexer.h"

#include <llvm/Support/LSP/Protocol.h>

namespace kiln::driver::lsp {

/// `place` points into `text`, or at its end.
llvm::lsp::Position position_of(llvm::StringRef text, const char* place);
llvm::lsp::Range range_of(llvm::StringRef text, llvm::StringRef part);

/// A position past the end of its line, or of the text, stands for that end.
std::size_t offset_of(llvm::StringRef text, llvm::lsp::Position position);

/// The place of a diagnostic, whose line and column count from 1, and the column in characters.
const char* place_of(llvm::StringRef text, const ir::Diagnostic& error);

struct TokenInContext {
    frontend::Token previous;
    frontend::Token token; // of kind End if there is none
    frontend::Token next;
};

/// The token under a cursor, also inside a hole of printed text, or else a name that ends there.
TokenInContext token_at(llvm::StringRef text, const char* place);

} // namespace kiln::driver::lsp
