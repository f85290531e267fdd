// An f32 is mended by computing in f64, and an f64 by taking the power of two out of the result.
#include "kiln/math/mend.h"

#include "kiln/math/sleef.h"

#include <initializer_list>

namespace kiln::rt {
namespace {

template <Math F>
f64 exact(f64 x, f64 y = 0) {
    return sleef<F, Accuracy::Exact>(x, y);
}

/// A number of about 106 bits, as a sum of two.
struct Wide {
    f64 high;
    f64 low = 0;
};

constexpr Wide ln2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};

Wide exact_sum(f64 a, f64 b) {
    const f64 sum = a + b;
    const f64 b_part = sum - a;
    return {sum, (a - (sum - b_part)) + (b - b_part)};
}

Wide operator+(Wide a, Wide b) {
    const Wide sum = exact_sum(a.high, b.high);
    return exact_sum(sum.high, sum.low + a.low + b.low);
}

Wide operator*(Wide a, Wide b) {
    const f64 product = a.high * b.high;
    return exact_sum(product,
                     __builtin_fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
}

Wide operator/(Wide a, Wide b) {
    const f64 quotient = a.high / b.high;
    return exact_sum(quotient, (a + b * Wide{-quotient}).high / b.high);
}

/// From the series of 2 atanh((m - 1) / (m + 1)), with m the mantissa nearest to 1. Its later terms
/// are too small to need more than an f64.
Wide wide_log(f64 x) {
    const f64 exponent = Sleef_round(exact<Math::log2>(x));
    const f64 mantissa = Sleef_ldexp(x, -static_cast<int>(exponent));
    const Wide ratio = Wide{mantissa - 1} / exact_sum(mantissa, 1);
    const Wide square = ratio * ratio;
    Wide series = {0};
    for (int odd = 31; odd > 5; odd -= 2)
        series.high = series.high * square.high + 2.0 / odd;
    for (const f64 odd : {5, 3, 1})
        series = series * square + Wide{2} / Wide{odd};
    return series * ratio + ln2 * Wide{exponent};
}

/// exp(x) * 2^shift, for an x below 1,000 in size.
f64 scaled_exp(Wide x, int shift) {
    const f64 twos = Sleef_round(x.high / ln2.high);
    const Wide rest = x + ln2 * Wide{-twos};
    const Wide power = exact_sum(1, exact<Math::expm1>(rest.high));
    const int exponent = static_cast<int>(twos) + shift;
    // In two factors, of which only the second can round.
    return (power.high + (power.low + power.high * rest.low)) * Sleef_ldexp(1, exponent / 2) *
           Sleef_ldexp(1, exponent - exponent / 2);
}

/// SLEEF's logarithm is a few bits short for a power that is far from 1.
f64 mend_pow(f64 x, f64 y) {
    const f64 result = exact<Math::pow>(x, y);
    const f64 base = __builtin_fabs(x);
    if (!(__builtin_fabs(y * exact<Math::log>(base)) < 750))
        return result;
    return __builtin_copysign(scaled_exp(wide_log(base) * Wide{y}, 0), result);
}

/// From the asymptotic series, for an x above 26. SLEEF rounds twice where the result underflows.
f64 mend_erfc(f64 x) {
    constexpr Wide log_of_root_pi = {0x1.250d048e7a1bdp-1, 0x1.7abf2ad8d5088p-58};
    f64 series = 0;
    for (int odd = 17; odd > 0; odd -= 2)
        series = -odd / (2 * x * x) * (1 + series);
    const Wide negated = Wide{x} * Wide{x} + wide_log(x) + log_of_root_pi;
    return scaled_exp(negated * Wide{-1} + Wide{exact<Math::log1p>(series)}, 0);
}

/// Each remainder by a multiple of y is exact, and brings the quotient nearer to SLEEF's range.
f64 mend_fmod(f64 x, f64 y) {
    constexpr f64 step = 0x1p800;
    const bool is_far = y != 0 && __builtin_fabs(x) > __builtin_fabs(y) * step;
    return exact<Math::fmod>(is_far ? mend_fmod(x, y * step) : x, y);
}

} // namespace

f64 mend(Math function, f64 x, f64 y) {
    const f64 size = __builtin_fabs(x);
    switch (function) {
    case Math::exp: return scaled_exp({x}, 0);
    case Math::sinh:
        return size < 709.7 ? exact<Math::sinh>(x) : __builtin_copysign(scaled_exp({size}, -1), x);
    case Math::cosh: return size < 709.7 ? exact<Math::cosh>(x) : scaled_exp({size}, -1);
    case Math::tanh: return __builtin_copysign(1 - 2 * exact<Math::exp>(-2 * size), x);
    case Math::log1p: return exact<Math::log>(x);
    case Math::erf: return exact<Math::erf>(x);
    case Math::erfc: return x > 26 ? mend_erfc(x) : exact<Math::erfc>(x);
    case Math::atan2: return x / y;
    case Math::pow: return mend_pow(x, y);
    default: return mend_fmod(x, y);
    }
}

f32 mend(Math function, f32 x, f32 y) {
    return static_cast<f32>(mend(function, f64{x}, f64{y}));
}

} // namespace kiln::rt
