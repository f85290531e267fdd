// What the server tells an editor. Each answer comes from a fresh analysis, so none is out of date.
#pragma once

#include "driver/lsp/analysis.h"

namespace kiln::driver::lsp {

/// An error in an import is shown where the document imports it.
llvm::json::Array diagnostics_of(const Analysis& analysis);

// `cursor` is an offset into the document's text. Null is no answer.
llvm::json::Value hover(const Workspace& workspace, const Document& document, std::size_t cursor);
llvm::json::Value definition(const Workspace& workspace, const Document& document,
                             std::size_t cursor);
llvm::json::Value completion(const Workspace& workspace, const Document& document,
                             std::size_t cursor);

/// In Markdown, what the fast path makes of the line of `token`, or of the kernel that it names.
std::string loops_at(const Analysis& analysis, llvm::StringRef token);

} // namespace kiln::driver::lsp
