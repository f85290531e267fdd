// Arguments from JSON, and results as JSON. Both know NaN and Infinity, as Python's json does.
#pragma once

#include "driver/values/value.h"

namespace kiln::driver {

/// `parameter` is a position in the kernel's parameters, and `origin` names the text in errors.
/// A number adapts like a literal, and a list takes a type that the parameter accepts.
Value read_json(llvm::StringRef text, const std::string& origin, const ir::KernelInterface& kernel,
                std::size_t parameter);

/// Records become a list of objects. Every float reads back to the same value as a double.
void append_json(std::string& text, const Value& value, const ir::Port& port);

} // namespace kiln::driver
