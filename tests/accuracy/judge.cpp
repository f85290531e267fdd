// Finds the worst error among a math function's results. An estimate of each true value rules out
// the results that cannot be the worst, and MPFR measures the rest.
#include "kiln/abi/math.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <mpfr.h>
#include <string_view>

namespace {

using kiln::rt::i64;
using kiln::rt::u64;

struct Function {
    std::string_view name;
    long double (*estimate)(long double x, long double y);
    int (*exact)(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t);
};

#define KILN_UNARY(name)                                                                           \
    {#name, [](long double x, long double) { return std::name(x); },                               \
     [](mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr, mpfr_rnd_t rounding) {                        \
         return mpfr_##name(result, x, rounding);                                                  \
     }},
#define KILN_BINARY(name)                                                                          \
    {#name, [](long double x, long double y) { return std::name(x, y); }, mpfr_##name},

constexpr Function functions[] = {KILN_UNARY_MATH(KILN_UNARY) KILN_BINARY_MATH(KILN_BINARY)};

const Function& function_named(const char* name) {
    const Function* function = functions;
    while (function->name != name)
        ++function;
    return *function;
}

struct Number {
    mpfr_t value;

    explicit Number(double start = 0) {
        mpfr_init2(value, 128);
        mpfr_set_d(value, start, MPFR_RNDN);
    }
    Number(const Number&) = delete;
    ~Number() { mpfr_clear(value); }
};

/// In units of the last place of the true value. A true NaN, infinity or zero allows no error, and
/// a zero has the sign of the true value. An infinite result counts as one step past the largest.
template <class T>
double error_of(const Function& function, T x, T y, T result) {
    using Limits = std::numeric_limits<T>;
    Number truth;
    const bool is_exact =
        function.exact(truth.value, Number(x).value, Number(y).value, MPFR_RNDN) == 0;
    if (mpfr_nan_p(truth.value) || std::isnan(result))
        return mpfr_nan_p(truth.value) && std::isnan(result) ? 0 : HUGE_VAL;
    if ((mpfr_signbit(truth.value) != 0) != std::signbit(result))
        return HUGE_VAL;
    if (mpfr_zero_p(truth.value) && !is_exact)
        return std::abs(result) / Limits::denorm_min();
    if (!mpfr_regular_p(truth.value))
        return mpfr_cmp_d(truth.value, result) == 0 ? 0 : HUGE_VAL;
    const long exponent = std::max<long>(mpfr_get_exp(truth.value), Limits::min_exponent);
    if (exponent > Limits::max_exponent)
        return std::isinf(result) ? 0 : HUGE_VAL;
    Number error(result);
    if (std::isinf(result))
        mpfr_set_si_2exp(error.value, result > 0 ? 1 : -1, Limits::max_exponent, MPFR_RNDN);
    mpfr_sub(error.value, error.value, truth.value, MPFR_RNDN);
    mpfr_mul_2si(error.value, error.value, Limits::digits - exponent, MPFR_RNDN);
    return std::abs(mpfr_get_d(error.value, MPFR_RNDA));
}

/// The step between the numbers of type T that are about as large as `value`.
template <class T, class Wide>
Wide last_place(Wide value) {
    using Limits = std::numeric_limits<T>;
    constexpr auto exponent_bits = std::bit_cast<u64>(HUGE_VAL);
    const auto size = static_cast<double>(value * Wide{1 - 0x1p-52}); // so as not to round up
    const Wide power = std::bit_cast<double>(std::bit_cast<u64>(size) & exponent_bits);
    return std::max<Wide>(power, Limits::min()) * Limits::epsilon();
}

/// Whether the result is surely within `bound` ULP, if the estimate is within a few of its own.
/// It takes no branch, so that it runs in vectors.
template <class T, class Wide>
bool is_cleared(T result, Wide estimate, double bound) {
    constexpr Wide doubt =
        8 * std::numeric_limits<Wide>::epsilon() / std::numeric_limits<T>::epsilon();
    const Wide wide = result;
    const bool is_near = std::abs(wide - estimate) < (bound - doubt) * last_place<T>(estimate);
    const bool overflows = (std::abs(wide) == HUGE_VAL) & (result == static_cast<T>(estimate));
    const bool has_sign = std::copysign(Wide{1}, wide) == std::copysign(Wide{1}, estimate);
    return (has_sign & ((wide == estimate) | overflows | (is_near & (estimate != 0)))) |
           ((wide != wide) & (estimate != estimate));
}

struct Worst {
    double error;
    double x;
    double y;
};

template <class T, class Wide>
void search(const char* name, i64 count, const T* x, const T* y, const T* results,
            const Wide* estimates, Worst& worst) {
    const Function& function = function_named(name);
    i64 cleared = 0;
    for (i64 i = 0; i < count; ++i)
        cleared += is_cleared(results[i], estimates[i], worst.error);
    for (i64 i = 0; i < count && cleared < count && worst.error < HUGE_VAL; ++i)
        if (!is_cleared(results[i], estimates[i], worst.error))
            if (const double error = error_of(function, x[i], y[i], results[i]);
                error > worst.error)
                worst = {error, x[i], y[i]};
}

} // namespace

extern "C" {

void estimate(const char* name, i64 count, const double* x, const double* y, long double* results) {
    const Function& function = function_named(name);
    for (i64 i = 0; i < count; ++i)
        results[i] = function.estimate(x[i], y[i]);
}

void search_float32(const char* name, i64 count, const float* x, const float* y,
                    const float* results, const double* estimates, Worst* worst) {
    search(name, count, x, y, results, estimates, *worst);
}

void search_float64(const char* name, i64 count, const double* x, const double* y,
                    const double* results, const long double* estimates, Worst* worst) {
    search(name, count, x, y, results, estimates, *worst);
}
}
