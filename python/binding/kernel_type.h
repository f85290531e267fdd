// `kiln.Kernel`, the type of the objects that users call.
#pragma once

#include "python/binding/api.h"

namespace kiln::python {

nb::object make_kernel_type();

} // namespace kiln::python
