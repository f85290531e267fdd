// SLEEF's deterministic functions, chosen by function, accuracy and vector type.
// Everything here has internal linkage, because each instruction set compiles its own copy.
#pragma once

#include "kiln/abi/math.h"

#include <sleef.h>

// The function, and the suffixes of its most accurate and of its fastest form.
// clang-format off
#define KILN_SLEEF_FORMS(UNARY, BINARY, ...)                                                      \
    UNARY(cbrt, u10, u35, __VA_ARGS__)   UNARY(exp, u10, u10, __VA_ARGS__)                        \
    UNARY(exp2, u10, u35, __VA_ARGS__)   UNARY(expm1, u10, u10, __VA_ARGS__)                      \
    UNARY(log, u10, u35, __VA_ARGS__)    UNARY(log2, u10, u35, __VA_ARGS__)                       \
    UNARY(log10, u10, u10, __VA_ARGS__)  UNARY(log1p, u10, u10, __VA_ARGS__)                      \
    UNARY(sin, u10, u35, __VA_ARGS__)    UNARY(cos, u10, u35, __VA_ARGS__)                        \
    UNARY(tan, u10, u35, __VA_ARGS__)    UNARY(asin, u10, u35, __VA_ARGS__)                       \
    UNARY(acos, u10, u35, __VA_ARGS__)   UNARY(atan, u10, u35, __VA_ARGS__)                       \
    UNARY(sinh, u10, u35, __VA_ARGS__)   UNARY(cosh, u10, u35, __VA_ARGS__)                       \
    UNARY(tanh, u10, u35, __VA_ARGS__)   UNARY(erf, u10, u10, __VA_ARGS__)                        \
    UNARY(erfc, u15, u15, __VA_ARGS__)   BINARY(pow, u10, u10, __VA_ARGS__)                       \
    BINARY(atan2, u10, u35, __VA_ARGS__) BINARY(hypot, u05, u35, __VA_ARGS__)                     \
    BINARY(fmod, , , __VA_ARGS__)
// clang-format on

#define KILN_SLEEF_OVERLOAD(name, exact, fast, V, width, isa, ...)                                 \
    template <Math F, Accuracy A>                                                                  \
        requires(F == Math::name)                                                                  \
    [[gnu::always_inline]] static inline V sleef(V x, [[maybe_unused]] V y) {                      \
        if constexpr (A == Accuracy::Exact)                                                        \
            return Sleef_finz_##name##width##_##exact##isa(__VA_ARGS__);                           \
        else                                                                                       \
            return Sleef_finz_##name##width##_##fast##isa(__VA_ARGS__);                            \
    }
#define KILN_SLEEF_UNARY(...) KILN_SLEEF_OVERLOAD(__VA_ARGS__, x)
#define KILN_SLEEF_BINARY(...) KILN_SLEEF_OVERLOAD(__VA_ARGS__, x, y)

/// Defines sleef<F, A>(V, V). `width` and `isa` are as in SLEEF's names, such as d4 and avx2.
#define KILN_SLEEF_OVERLOADS(V, width, isa)                                                        \
    KILN_SLEEF_FORMS(KILN_SLEEF_UNARY, KILN_SLEEF_BINARY, V, width, isa)

namespace kiln::rt {

template <class T, int Lanes>
struct VectorOf {
    using Type [[gnu::vector_size(sizeof(T) * Lanes)]] = T;
};

template <class T>
struct VectorOf<T, 1> {
    using Type = T;
};

template <class T, int Lanes>
using Vector = typename VectorOf<T, Lanes>::Type;

using f32x4 = Vector<f32, 4>;
using f64x2 = Vector<f64, 2>;

KILN_SLEEF_OVERLOADS(f32, f1, purecfma)
KILN_SLEEF_OVERLOADS(f64, d1, purecfma)

#if defined(__aarch64__)
KILN_SLEEF_OVERLOADS(f32x4, f4, advsimd)
KILN_SLEEF_OVERLOADS(f64x2, d2, advsimd)
#else
using f32x8 = Vector<f32, 8>;
using f64x4 = Vector<f64, 4>;
KILN_SLEEF_OVERLOADS(f32x4, f4, avx2128)
KILN_SLEEF_OVERLOADS(f64x2, d2, avx2128)
KILN_SLEEF_OVERLOADS(f32x8, f8, avx2)
KILN_SLEEF_OVERLOADS(f64x4, d4, avx2)
#endif

#if defined(__AVX512F__)
using f32x16 = Vector<f32, 16>;
using f64x8 = Vector<f64, 8>;
KILN_SLEEF_OVERLOADS(f32x16, f16, avx512f)
KILN_SLEEF_OVERLOADS(f64x8, d8, avx512f)
#endif

} // namespace kiln::rt
