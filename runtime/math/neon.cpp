// The math functions for AArch64: scalars, and vectors of 16 bytes.
#include "kiln/math/evaluate.h"

namespace kiln::rt {

KILN_ALL_MATH(KILN_INSTANTIATE_SCALAR)
KILN_ALL_MATH(KILN_INSTANTIATE_16)

} // namespace kiln::rt
