// What is done with each input. An exception, a crash or a sanitizer's report is a bug in Kiln.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace kiln::fuzz {

/// Says whether Kiln accepted the input. It writes files in the current folder.
using Target = bool (*)(llvm::StringRef input);

/// "k", "uir", "npy" or "json".
Target target_named(llvm::StringRef name);

} // namespace kiln::fuzz
