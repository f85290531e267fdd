// The math functions for x86-64-v4: vectors of 64 bytes.
#include "kiln/math/evaluate.h"

namespace kiln::rt {

KILN_ALL_MATH(KILN_INSTANTIATE_64)

} // namespace kiln::rt
