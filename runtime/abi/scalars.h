// Between C++ numbers and the ABI's dtypes and scalars.
// Generated code includes this, so it must include nothing heavy.
#pragma once

#include "kiln/abi/abi.h"

namespace kiln::rt {

/// KILN_NO_DTYPE for what is no number.
template <class T>
inline constexpr kiln_dtype dtype_of = KILN_NO_DTYPE;

// clang-format off
template <> inline constexpr kiln_dtype dtype_of<bool> = KILN_BOOL;
template <> inline constexpr kiln_dtype dtype_of<signed char> = KILN_I8;
template <> inline constexpr kiln_dtype dtype_of<short> = KILN_I16;
template <> inline constexpr kiln_dtype dtype_of<int> = KILN_I32;
template <> inline constexpr kiln_dtype dtype_of<long> = KILN_I64;
template <> inline constexpr kiln_dtype dtype_of<long long> = KILN_I64;
template <> inline constexpr kiln_dtype dtype_of<unsigned char> = KILN_U8;
template <> inline constexpr kiln_dtype dtype_of<unsigned short> = KILN_U16;
template <> inline constexpr kiln_dtype dtype_of<unsigned> = KILN_U32;
template <> inline constexpr kiln_dtype dtype_of<unsigned long> = KILN_U64;
template <> inline constexpr kiln_dtype dtype_of<unsigned long long> = KILN_U64;
template <> inline constexpr kiln_dtype dtype_of<float> = KILN_F32;
template <> inline constexpr kiln_dtype dtype_of<double> = KILN_F64;
// clang-format on

// A host built with -ffast-math flushes subnormals when it converts between f32 and f64, so the
// smallest f32 values, which are whole multiples of this, are converted through integers.
inline constexpr double f32_quantum = 0x1p-149;
inline constexpr uint32_t f32_sign = 0x80000000;
inline constexpr uint32_t f32_smallest_normal = 0x00800000;

inline double widen(float number) {
    const auto bits = __builtin_bit_cast(uint32_t, number);
    const uint32_t magnitude = bits & ~f32_sign;
    if (magnitude == 0 || magnitude >= f32_smallest_normal)
        return static_cast<double>(number);
    return magnitude * (bits == magnitude ? f32_quantum : -f32_quantum);
}

/// The inverse of widen().
inline float narrow(double number) {
    const double quanta = __builtin_fabs(number) / f32_quantum;
    if (!(quanta > 0 && quanta < f32_smallest_normal))
        return static_cast<float>(number);
    return __builtin_bit_cast(float, static_cast<uint32_t>(quanta) | (number < 0 ? f32_sign : 0));
}

template <class T>
kiln_scalar to_scalar(T number, uint32_t flags = 0) {
    kiln_scalar scalar = {dtype_of<T>, flags, {0}};
    if constexpr (dtype_of<T> == KILN_F64)
        scalar.value.f = number;
    else if constexpr (dtype_of<T> == KILN_F32)
        scalar.value.f = widen(number);
    else
        scalar.value.i = static_cast<int64_t>(number);
    return scalar;
}

/// An argument of a C function, as kiln_module::invoke takes it. This form is for a number.
template <class T>
class Passed {
public:
    explicit Passed(T number) : scalar_(to_scalar(number)) {}
    kiln_scalar* get() { return &scalar_; }

private:
    kiln_scalar scalar_;
};

/// A descriptor, or the place for a scalar result of any type.
template <class T>
class Passed<T*> {
public:
    explicit Passed(T* descriptor) : descriptor_(descriptor) {}
    void* get() { return const_cast<void*>(static_cast<const void*>(descriptor_)); }

private:
    T* descriptor_;
};

/// The place for a number, which is stored after the call if that succeeded.
template <class T>
    requires(dtype_of<T> != KILN_NO_DTYPE)
class Passed<T*> {
public:
    explicit Passed(T* destination) : destination_(destination) {}
    Passed(const Passed&) = delete;
    Passed& operator=(const Passed&) = delete;

    ~Passed() {
        if (destination_ == nullptr || scalar_.dtype == KILN_NO_DTYPE)
            return;
        if constexpr (dtype_of<T> == KILN_F64)
            *destination_ = scalar_.value.f;
        else if constexpr (dtype_of<T> == KILN_F32)
            *destination_ = narrow(scalar_.value.f);
        else
            *destination_ = static_cast<T>(scalar_.value.i);
    }

    kiln_scalar* get() { return &scalar_; }

private:
    T* destination_;
    kiln_scalar scalar_ = {};
};

} // namespace kiln::rt
