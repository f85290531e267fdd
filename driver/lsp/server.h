// A server of the Language Server Protocol, on standard input and output.
#pragma once

#include "frontend/import/header.h"

namespace kiln::driver::lsp {

/// Returns, once the editor has left, whether it asked for a shutdown first.
bool serve(const frontend::HeaderOptions& options);

} // namespace kiln::driver::lsp
