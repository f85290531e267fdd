// The definition of evaluate<>: SLEEF's result, except in the lanes where SLEEF is wrong.
// The helpers have internal linkage, because each instruction set compiles its own copy.
#pragma once

#include "kiln/math/mend.h"
#include "kiln/math/sleef.h"

namespace kiln::rt {

template <class T>
static constexpr T for_type(f32 if_f32, f64 if_f64) {
    return static_cast<T>(sizeof(T) == sizeof(f32) ? if_f32 : if_f64);
}

template <class V>
[[gnu::always_inline]] static inline V magnitude(V x) {
    return x < 0 ? -x : x;
}

/// Near zero, these functions take the start of their series. SLEEF may be a whole step off there,
/// and may turn the smallest negative number into +0.
template <Math F, class T, class V>
[[gnu::always_inline]] static inline V mended_near_zero(V x, V result) {
    constexpr T limit = for_type<T>(0x1p-13F, 0x1p-27);
    constexpr T curve = F == Math::expm1 ? 0.5 : -0.5;
    if constexpr (F == Math::tan || F == Math::sinh || F == Math::tanh)
        return magnitude(x) < limit ? x : result;
    else if constexpr (F == Math::expm1 || F == Math::log1p)
        return magnitude(x) < limit ? x - (V{} - curve * x * x) : result; // which keeps -0
    else
        return result;
}

/// The lanes that mend() must compute: a bool, or a mask. It depends on each lane alone, so every
/// width gives the same bits. It is nullptr for a function that SLEEF gets right everywhere.
template <Math F, class T, class V>
[[gnu::always_inline]] static inline auto needs_mending(V x, V y, V result) {
    constexpr T infinity = __builtin_inf();
    if constexpr (F == Math::exp && sizeof(T) == sizeof(f64))
        return x > 709.78 && x < 709.79;
    else if constexpr (F == Math::sinh || F == Math::cosh)
        return magnitude(x) > for_type<T>(88, 709) && magnitude(x) < for_type<T>(90, 711);
    else if constexpr (F == Math::log1p)
        return x > for_type<T>(1e37F, 1e306) && x < infinity;
    else if constexpr (F == Math::erf && sizeof(T) == sizeof(f32))
        return x != 0 && magnitude(x) < 0x1p-100F;
    else if constexpr (F == Math::erfc)
        return x > for_type<T>(8.5F, 26) && x < for_type<T>(10.1F, 27.3);
    else if constexpr (F == Math::atan2)
        return x != 0 && magnitude(result) < for_type<T>(0x1p-100F, 0x1p-960);
    else if constexpr (F == Math::tanh)
        return magnitude(x) > for_type<T>(8.66F, 18.71) && magnitude(x) < for_type<T>(9.02F, 19.07);
    else if constexpr (F == Math::pow && sizeof(T) == sizeof(f64))
        return magnitude(result) > 0x1p400 || (result != 0 && magnitude(result) < 0x1p-400);
    else if constexpr (F == Math::pow)
        return magnitude(result) == infinity;
    else if constexpr (F == Math::fmod)
        return magnitude(x) > magnitude(y) * for_type<T>(0x1p100F, 0x1p900);
    else
        return nullptr;
}

template <class Mask>
[[gnu::always_inline]] static inline bool any(Mask mask) {
    if constexpr (sizeof(Mask) < 16)
        return mask;
#if defined(__aarch64__)
    else
        return vmaxvq_u32(reinterpret_cast<uint32x4_t>(mask)) != 0;
#else
    else if constexpr (sizeof(Mask) == 16)
        return _mm_movemask_epi8(reinterpret_cast<__m128i>(mask)) != 0;
    else if constexpr (sizeof(Mask) == 32)
        return _mm256_movemask_epi8(reinterpret_cast<__m256i>(mask)) != 0;
    else
        return _mm512_movepi32_mask(reinterpret_cast<__m512i>(mask)) != 0;
#endif
}

template <Math F, class T, class V>
[[gnu::cold, gnu::noinline]] static V mend_lanes(V x, V y, V result) {
    if constexpr (sizeof(V) == sizeof(T)) {
        return mend(F, x, y);
    } else {
        for (unsigned lane = 0; lane < sizeof(V) / sizeof(T); ++lane)
            if (needs_mending<F, T, T>(x[lane], y[lane], result[lane]))
                result[lane] = mend(F, x[lane], y[lane]);
        return result;
    }
}

template <Math F, Accuracy A, class T, int Lanes>
void evaluate(T* result, const T* x, const T* y, int vectors) {
    using V = Vector<T, Lanes>;
    constexpr bool is_binary = F >= Math::pow;
    for (i64 first = 0; first < i64{vectors} * Lanes; first += Lanes) {
        V a = {};
        V b = {};
        __builtin_memcpy(&a, x + first, sizeof a);
        if constexpr (is_binary)
            __builtin_memcpy(&b, y + first, sizeof b);
        V value = mended_near_zero<F, T>(a, sleef<F, A>(a, b));
        if constexpr (!__is_same(decltype(needs_mending<F, T>(a, b, value)), decltype(nullptr)))
            if (any(needs_mending<F, T>(a, b, value))) [[unlikely]]
                value = mend_lanes<F, T>(a, b, value);
        __builtin_memcpy(result + first, &value, sizeof value);
    }
}

} // namespace kiln::rt

#define KILN_INSTANTIATE(name, T, lanes)                                                           \
    template void evaluate<Math::name, Accuracy::Exact, T, lanes>(T*, const T*, const T*, int);    \
    template void evaluate<Math::name, Accuracy::Fast, T, lanes>(T*, const T*, const T*, int);

#define KILN_INSTANTIATE_SCALAR(name) KILN_INSTANTIATE(name, f32, 1) KILN_INSTANTIATE(name, f64, 1)
#define KILN_INSTANTIATE_16(name) KILN_INSTANTIATE(name, f32, 4) KILN_INSTANTIATE(name, f64, 2)
#define KILN_INSTANTIATE_32(name) KILN_INSTANTIATE(name, f32, 8) KILN_INSTANTIATE(name, f64, 4)
#define KILN_INSTANTIATE_64(name) KILN_INSTANTIATE(name, f32, 16) KILN_INSTANTIATE(name, f64, 8)

#define KILN_ALL_MATH(X) KILN_UNARY_MATH(X) KILN_BINARY_MATH(X)
