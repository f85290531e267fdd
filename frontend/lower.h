// Checks a file and its imports, and lowers its kernels to the array IR.
#pragma once

#include "frontend/sources.h"
#include "frontend/survey.h"
#include "ir/function.h"

namespace kiln::frontend {

/// The module is meaningful only if no error was reported.
ir::Module lower(const Sources& sources, ir::Diagnostics& diagnostics, Survey* survey = nullptr);

} // namespace kiln::frontend
