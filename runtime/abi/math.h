// Math functions, which give the same bits at every vector width.
#pragma once

#include "kiln/abi/frame.h"

// clang-format off
#define KILN_UNARY_MATH(X)                                                                        \
    X(cbrt) X(exp) X(exp2) X(expm1) X(log) X(log2) X(log10) X(log1p) X(sin) X(cos) X(tan)         \
    X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(erf) X(erfc)
#define KILN_BINARY_MATH(X) X(pow) X(atan2) X(hypot) X(fmod)
// clang-format on

namespace kiln::rt {

enum class Math : u8 {
#define KILN_ENUMERATOR(name) name,
    KILN_UNARY_MATH(KILN_ENUMERATOR) KILN_BINARY_MATH(KILN_ENUMERATOR)
#undef KILN_ENUMERATOR
};

enum class Accuracy : u8 {
    Exact, // within 1 ULP
    Fast,  // within 3.5 ULP
};

/// Evaluates `vectors` consecutive vectors of `Lanes` elements; unary functions ignore `y`.
/// `Lanes` is 1, or fills 16, 32 or 64 bytes. Vectors travel through memory because a caller that
/// has only a target attribute would not pass them in the registers that SLEEF reads.
template <Math F, Accuracy A, class T, int Lanes>
void evaluate(T* result, const T* x, const T* y, int vectors);

} // namespace kiln::rt
