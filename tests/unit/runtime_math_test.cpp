// The math functions against long double libm, and against themselves at every width.
#include "kiln/abi/math.h"
#include "kiln/core/machine.h"

#include <doctest/doctest.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

namespace {

using namespace kiln::rt;

template <class T>
struct Form {
    int lanes;
    void (*evaluate)(T*, const T*, const T*, int);
};

template <Math F, Accuracy A, class T>
std::vector<Form<T>> forms() {
    constexpr int narrow = 16 / sizeof(T);
    std::vector<Form<T>> all = {{1, evaluate<F, A, T, 1>}, {narrow, evaluate<F, A, T, narrow>}};
#if defined(__x86_64__)
    all.push_back({2 * narrow, evaluate<F, A, T, 2 * narrow>});
    if (detect_isa() == KILN_ISA_V4)
        all.push_back({4 * narrow, evaluate<F, A, T, 4 * narrow>});
#endif
    return all;
}

/// Special values, ordinary ones, every magnitude and the edges of overflow, shuffled so that huge
/// arguments share vectors with small ones.
template <class T>
struct Samples {
    using Limits = std::numeric_limits<T>;
    std::vector<T> x;
    std::vector<T> y;

    Samples() {
        const T special[] = {0,
                             1,
                             2,
                             3,
                             0.5,
                             Limits::max(),
                             Limits::min(),
                             Limits::denorm_min(),
                             Limits::infinity(),
                             Limits::quiet_NaN()};
        for (const T a : special)
            for (const T b : special)
                for (const int signs : {0, 1, 2, 3})
                    add(signs & 1 ? -a : a, signs & 2 ? -b : b);
        for (const double edge : {709.7827111495576, 709.782712893384, 709.78271289338409, 709.5,
                                  710.0, 88.7228394, 88.5, 89.0, 1e38})
            add(edge, 2);
        add(2, 1023.9999999999);
        const long double overflow = std::log(static_cast<long double>(Limits::max()));
        while (x.size() < 8000) {
            add(uniform(-1, 1), uniform(-1, 1));
            add(uniform(-30, 30), uniform(-30, 30));
            add(any_magnitude(), any_magnitude());
            add(any_magnitude(), uniform(-2, 2));
            add(overflow + uniform(-1, 1), uniform(-1, 1));
            add(-overflow + uniform(-40, 2), 1);
            add(overflow + uniform(-3e-6, 1e-6), 1);
            add(Limits::max() * uniform(0.001, 1), Limits::max() * uniform(0, 1));
            add(Limits::max_exponent - uniform(0, 1), any_magnitude());
            const T base = static_cast<T>(uniform(0.1, 40));
            add(base, (overflow - uniform(0, 3e-6)) / std::log(static_cast<long double>(base)));
        }
        x.resize(8000);
    }

private:
    void add(long double a, long double b) {
        x.push_back(static_cast<T>(a));
        y.push_back(static_cast<T>(b));
    }
    long double uniform(double low, double high) {
        return std::uniform_real_distribution<double>(low, high)(random_);
    }
    long double any_magnitude() {
        return uniform(-1, 1) *
               std::exp2(uniform(Limits::min_exponent - Limits::digits, Limits::max_exponent));
    }

    std::mt19937_64 random_{7};
};

template <class T>
double error_in_ulps(T got, long double exact) {
    using Limits = std::numeric_limits<T>;
    const T rounded = static_cast<T>(exact);
    if (got == rounded && exact == 0)
        return std::signbit(got) == std::signbit(rounded) ? 0 : HUGE_VAL;
    if (got == rounded || (std::isnan(got) && std::isnan(rounded)))
        return 0;
    if (!std::isfinite(got) || !std::isfinite(rounded))
        return HUGE_VAL;
    const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
    return static_cast<double>(std::abs(got - exact) /
                               std::ldexp(1.0L, exponent - Limits::digits + 1));
}

using Exact = long double (*)(long double, long double);

template <class T>
void check_forms(const std::vector<Form<T>>& all, Exact exact, double allowed) {
    static const Samples<T> samples;
    const int count = static_cast<int>(samples.x.size());
    std::vector<T> scalar(count);
    all[0].evaluate(scalar.data(), samples.x.data(), samples.y.data(), count);

    double worst = 0;
    int worst_at = 0;
    for (int i = 0; i < count; ++i) {
        const double error = error_in_ulps(scalar[i], exact(samples.x[i], samples.y[i]));
        worst_at = error > worst ? i : worst_at;
        worst = std::max(worst, error);
    }
    INFO(sizeof(T), " bytes; worst at ", samples.x[worst_at], ", ", samples.y[worst_at], " gives ",
         scalar[worst_at]);
    CHECK(worst <= allowed);

    for (const Form<T>& form : all) {
        std::vector<T> wide = samples.x;
        form.evaluate(wide.data(), wide.data(), samples.y.data(), count / form.lanes);
        int differing = 0;
        for (int i = 0; i < count; ++i)
            differing += std::memcmp(&wide[i], &scalar[i], sizeof(T)) != 0 &&
                         !(std::isnan(wide[i]) && std::isnan(scalar[i]));
        CAPTURE(form.lanes);
        CHECK(differing == 0);
    }
}

template <Math F>
void check_function(const std::string& name, Exact exact) {
    CAPTURE(name);
    const double best = F == Math::fmod ? 0 : F == Math::erfc ? 1.5 : 1;
    const double fast = F == Math::fmod ? 0 : 3.5;
    check_forms(forms<F, Accuracy::Exact, f32>(), exact, best);
    check_forms(forms<F, Accuracy::Exact, f64>(), exact, best);
    check_forms(forms<F, Accuracy::Fast, f32>(), exact, fast);
    check_forms(forms<F, Accuracy::Fast, f64>(), exact, fast);
}

} // namespace

TEST_CASE("math functions are accurate and give the same bits at every width") {
#define KILN_CHECK_UNARY(name)                                                                     \
    check_function<Math::name>(#name, [](long double x, long double) { return std::name(x); });
#define KILN_CHECK_BINARY(name)                                                                    \
    check_function<Math::name>(#name, [](long double x, long double y) { return std::name(x, y); });
    KILN_UNARY_MATH(KILN_CHECK_UNARY)
    KILN_BINARY_MATH(KILN_CHECK_BINARY)
}
