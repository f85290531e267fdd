// Results for the ranges in which SLEEF 3.5 overflows too early, loses bits or gives up.
#pragma once

#include "kiln/abi/math.h"

namespace kiln::rt {

/// Only for arguments that needs_mending() picks. Uses SLEEF and IEEE arithmetic alone, so the bits
/// are the same on every machine.
f32 mend(Math function, f32 x, f32 y);
f64 mend(Math function, f64 x, f64 y);

} // namespace kiln::rt
