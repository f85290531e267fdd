// Arguments from .npy files, and results into them.
#pragma once

#include "driver/files.h"
#include "driver/values/value.h"

namespace kiln::driver {

/// Views the data as the file has it, in any order, type and byte order; the guards do the rest.
Value read_npy(const std::string& path, const ir::Port& parameter);

/// Records become a structured array. What came from a .npy file keeps that file's form, with any
/// fields that the kernel does not know.
void write_npy(Outputs& outputs, const std::string& path, const Value& value, const ir::Port& port);

} // namespace kiln::driver
