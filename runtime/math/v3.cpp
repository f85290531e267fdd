// The math functions for x86-64-v3: scalars, and vectors of 16 and 32 bytes.
#include "kiln/math/evaluate.h"

namespace kiln::rt {

KILN_ALL_MATH(KILN_INSTANTIATE_SCALAR)
KILN_ALL_MATH(KILN_INSTANTIATE_16)
KILN_ALL_MATH(KILN_INSTANTIATE_32)

} // namespace kiln::rt
