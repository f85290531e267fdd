// The guards and the choice of path, on hand-written kernels.
#include "kiln/core/settings.h"
#include "tests/unit/runtime_fixture.h"

#include <cmath>
#include <cstdlib>

namespace kiln::test {
namespace {

constexpr const Kernel& add = Add<f64>::kernel;

/// kernel scale<T: i8 | f32 | f64>(x: T[n], by: T) -> T, which gives x[0] * by
namespace scale {
template <class T>
kiln_status body(const Frame& frame) {
    *slot<T>(frame, 2) = static_cast<T>(input<T, true>(frame, 0, 0) * *slot<T>(frame, 1));
    return KILN_OK;
}
template <class T>
constexpr kiln_dtype dtypes[] = {dtype_of<T>, dtype_of<T>, dtype_of<T>};
constexpr Instance instances[] = {
    {dtypes<i8>, {}, body<i8>}, {dtypes<f32>, {}, body<f32>}, {dtypes<f64>, {}, body<f64>}};
constexpr Slot slots[] = {{"x", Role::Input, 0, false, 0, false, 1, {0}},
                          {"by", Role::Scalar, 0},
                          {"result", Role::ScalarResult, 0}};
constexpr Formula formulas[] = {{0, "n", Kind::Axis, 0, 0}};
constexpr Kernel kernel = {"scale", baseline, instances, slots, formulas, 1};
} // namespace scale

/// kernel tile(x: f64[n], t: i64) -> f64[n - t, t * t]
namespace tile {
constexpr kiln_dtype dtypes[] = {KILN_F64, KILN_I64, KILN_F64};
constexpr FastBody fast[] = {{baseline, Layout::Columns, [](const Frame&) { return KILN_OK; }}};
constexpr Instance instances[] = {{dtypes, fast}};
constexpr Slot slots[] = {{"x", Role::Input, -1, false, 0, false, 1, {0}},
                          {"t", Role::Scalar},
                          {"result", Role::Result, -1, false, 0, false, 2, {4, 5}}};
constexpr Formula formulas[] = {{0, "n", Kind::Axis, 0, 0},    {1, "t", Kind::Parameter, 1},
                                {2, "-1", Kind::Constant, -1}, {3, "-t", Kind::Product, 2, 1},
                                {4, "n - t", Kind::Sum, 0, 3}, {5, "t * t", Kind::Product, 1, 1}};
constexpr Kernel kernel = {"tile", baseline, instances, slots, formulas};
} // namespace tile

/// kernel push(pts: mut Pt[n]), which adds mass to x and fails after that if a mass is negative
namespace push {
struct Pt {
    f64 x;
    f32 mass;
};
i64 last_stride = 0;

template <i64 XStride, i64 MassStride>
kiln_status body(const Frame& frame) {
    last_stride = MassStride;
    for (i64 i = 0; i < frame.extents[0]; ++i) {
        const f32 mass = slot<f32>(frame, 1)[i * MassStride];
        slot<f64>(frame, 0)[i * XStride] += mass;
        if (mass < 0) {
            report(frame, "a negative mass at ");
            report(frame, i);
            return KILN_ERROR_VALUE;
        }
    }
    return KILN_OK;
}
constexpr kiln_dtype dtypes[] = {KILN_F64, KILN_F32};
constexpr FastBody fast[] = {{baseline, Layout::Columns, body<1, 1>},
                             {baseline, Layout::Structs, body<2, 4>}};
constexpr Instance instances[] = {{dtypes, fast, body<1, 1>, true}};
constexpr Slot slots[] = {{"pts.x", Role::Mutable, -1, false, 0, false, 1, {0}, {0, 16, 0}},
                          {"pts.mass", Role::Mutable, -1, false, 0, false, 1, {0}, {0, 16, 8}}};
constexpr Formula formulas[] = {{0, "n", Kind::Axis, 0, 0}};
constexpr Kernel kernel = {"push", baseline, instances, slots, formulas};

Outcome run(std::vector<Pt>& pts, i64 step, kiln_options options = {}) {
    kiln_array x = array_of(&pts[0].x, {std::ssize(pts) / step}, {2 * step});
    kiln_array mass = array_of(&pts[0].mass, {std::ssize(pts) / step}, {4 * step});
    return call(kernel, {&x, &mass}, options);
}
} // namespace push

Outcome call_add(kiln_array a, kiln_array b, kiln_array& result, kiln_options options = {}) {
    return call(add, {&a, &b, &result}, options);
}

template <class T>
Outcome call_scale(T element, kiln_scalar by, kiln_scalar& result) {
    kiln_array x = array_of(&element, {1});
    return call(scale::kernel, {&x, &by, &result});
}

Outcome call_tile(i64 n, kiln_scalar t, kiln_array& result) {
    const f64 element = 0;
    kiln_array x = array_of(&element, {n}, {0});
    return call(tile::kernel, {&x, &t, &result});
}

} // namespace

TEST_CASE("each argument takes the first path that applies, and says why") {
    const std::vector<f64> x = counting(400);
    kiln_array y = {};
    check_ran(call_add(array_of(x), array_of(x), y), KILN_PATH_FAST);
    CHECK(reinterpret_cast<uintptr_t>(y.data) % 64 == 0);
    CHECK(take(y)[399] == 800);

    const auto odd = [&](i64 n) { return array_of(x.data(), {n}, {2}); };
    check_ran(call_add(odd(200), odd(200), y), KILN_PATH_STAGED, "a is not C-contiguous");
    CHECK(take(y)[199] == 798);
    check_ran(call_add(odd(3), odd(3), y), KILN_PATH_REFERENCE, "a is not C-contiguous");
    CHECK(take(y) == std::vector<f64>{2, 6, 10});

    kiln_options options = {};
    options.memory_budget = 3000;
    check_ran(call_add(odd(200), odd(200), y, options), KILN_PATH_REFERENCE,
              "a is not C-contiguous, and copying 3200 bytes exceeds the memory budget of 3000");
    CHECK(take(y)[199] == 798);
    check_ran(call_add(array_of(x), array_of(x), y, with_dispatch(KILN_DISPATCH_OFF)),
              KILN_PATH_REFERENCE, "dispatch is off");
    CHECK(take(y)[0] == 2);
    const std::vector<i64> integers = counting<i64>(400);
    check_ran(call_add(array_of(x), array_of(integers), y), KILN_PATH_STAGED, "b is i64, not f64");
    CHECK(take(y)[399] == 800);
}

TEST_CASE("a staged copy that cannot be allocated leaves the call to the reference path") {
    constexpr Instance instances[] = {
        {Add<f64>::dtypes, Add<f64>::fast, [](const Frame&) { return KILN_OK; }}};
    Kernel kernel = add;
    kernel.instances = instances;
    kernel.slots.size = 1;
    const f64 element = 1;
    kiln_array a = array_of(&element, {i64{1} << 54}, {0});
    kiln_options options = {};
    options.memory_budget = INT64_MAX;
    check_ran(call(kernel, {&a}, options), KILN_PATH_REFERENCE,
              "a is not C-contiguous, and there is no memory for a copy");
}

TEST_CASE("leading axes broadcast") {
    const std::vector<f64> x = counting(6);
    kiln_array y = {};
    check_ran(call_add(array_of(x.data(), {3}), array_of(x.data(), {2, 1}), y), KILN_PATH_REFERENCE,
              "a is broadcast to [2, 3]");
    CHECK((y.rank == 2 && y.extents[0] == 2 && y.strides[0] == 24));
    CHECK(take(y) == std::vector<f64>{2, 3, 4, 3, 4, 5});
    check_ran(call_add(array_of(x.data(), {}), array_of(x.data(), {1, 1}), y), KILN_PATH_FAST);
    CHECK(take(y) == std::vector<f64>{2});
    check_ran(call_add(array_of<f64>(nullptr, {0, 3}), array_of(x.data(), {3}), y), KILN_PATH_FAST);
    CHECK(take(y).empty());

    check_failed(call_add(array_of(x.data(), {2, 3}), array_of(x.data(), {2}), y), KILN_ERROR_VALUE,
                 "add: the leading axes must broadcast together, got [2, 3] from a and [2] from b");
    Kernel strict = add;
    strict.broadcasts = false;
    kiln_array a = array_of(x);
    kiln_array b = array_of(x.data(), {1});
    check_failed(call(strict, {&a, &b, &y}), KILN_ERROR_VALUE,
                 "add: the leading axes must be equal, got [6] from a and [1] from b");
}

TEST_CASE("bad arrays are refused with their cause") {
    std::vector<f64> x = counting(6);
    const kiln_array a = array_of(x);
    kiln_array y = array_of(x.data(), {1});
    check_failed(call_add(a, a, y), KILN_ERROR_VALUE,
                 "add: result must have shape [...] = [6], got [1]");
    y = array_of(x.data(), {6}, {0});
    check_failed(call_add(a, a, y), KILN_ERROR_VALUE,
                 "add: result is written, so it must not overlap itself, got shape [6] with byte "
                 "strides [0]");
    y = a;
    y.flags = KILN_READ_ONLY;
    check_failed(call_add(a, a, y), KILN_ERROR_VALUE,
                 "add: result must be writable, got a read-only array");
    y.dtype = KILN_I64;
    check_failed(call_add(a, a, y), KILN_ERROR_TYPE,
                 "add: result must be exactly f64 because it is written, got i64");
    y = {};
    check_failed(call_add(a, array_of<f64>(nullptr, {6}), y), KILN_ERROR_VALUE,
                 "add: b has elements but a null data pointer");
    check_failed(call_add(a, array_of(x.data(), {-6}), y), KILN_ERROR_VALUE,
                 "add: b has a negative extent: [-6]");
    check_failed(call_add(a, array_of(x.data(), {6}, {i64{1} << 59}), y), KILN_ERROR_VALUE,
                 "add: b has strides that leave the address space");
    check_failed(call_add(a, array_of(x.data(), std::vector<i64>(9, 1)), y), KILN_ERROR_VALUE,
                 "add: b must have rank 8 or less, got rank 9");
    check_failed(call_add(a, {}, y), KILN_ERROR_TYPE, "add: b has a dtype that Kiln lacks");
    check_failed(call(add, {nullptr, nullptr, &y}), KILN_ERROR_VALUE, "add: a is a null pointer");
    kiln_array wide = a;
    check_failed(call(Add<f32>::kernel, {&wide, &wide, &y}), KILN_ERROR_TYPE,
                 "add: a must be f32 or cast safely to it, got f64");
    kiln_array matrix = array_of(x.data(), {2, 3});
    kiln_scalar t = to_scalar(1);
    check_failed(call(tile::kernel, {&matrix, &t, &y}), KILN_ERROR_VALUE,
                 "tile: x must have rank 1, as in [n], got rank 2 with shape [2, 3]");
    CHECK(y.data == nullptr);
    CHECK(x == counting(6));
}

TEST_CASE("extents are computed, and must be neither negative nor too large") {
    kiln_array y = {};
    REQUIRE(call_tile(5, to_scalar(2), y).status == KILN_OK);
    CHECK(take(y).size() == 3 * 4);
    check_failed(call_tile(3, to_scalar(5), y), KILN_ERROR_VALUE,
                 "tile: needs n - t >= 0 for the shape of result, got -2 (n = 3 from x, t = 5)");
    check_failed(call_tile(1, to_scalar(i64{-1} << 32), y), KILN_ERROR_VALUE,
                 "tile: the extent t * t overflows i64 (n = 1 from x, t = -4294967296)");
    check_failed(call_tile(0, to_scalar(-(1 << 30)), y), KILN_ERROR_VALUE,
                 "tile: result would have too many elements: [1073741824, 1152921504606846976]");
    check_failed(call_tile(0, to_scalar(-(1 << 18)), y), KILN_ERROR_MEMORY,
                 "tile: cannot allocate 144115188075855872 bytes for result");
    check_failed(call_tile(1, to_scalar(0.5, KILN_LITERAL), y), KILN_ERROR_TYPE,
                 "tile: t must be i64, got the float 0.5");
}

TEST_CASE("a type list gives an exact match, else the first safe cast, and literals adapt") {
    kiln_scalar y = {};
    const auto type_for = [&](auto element, kiln_scalar by) {
        REQUIRE(call_scale(element, by, y).status == KILN_OK);
        return y.dtype;
    };
    CHECK(type_for(1.0, to_scalar(2.0)) == KILN_F64);
    CHECK(type_for(1.0F, to_scalar(2.0)) == KILN_F64);
    CHECK(type_for(1.0F, to_scalar(0.1, KILN_LITERAL)) == KILN_F32);
    CHECK(y.value.f == 0.1F);
    CHECK(type_for(i16{1}, to_scalar(2, KILN_LITERAL)) == KILN_F32);
    CHECK(type_for(i32{1}, to_scalar(2, KILN_LITERAL)) == KILN_F64);
    CHECK(type_for(i8{1}, to_scalar(0.5, KILN_LITERAL)) == KILN_F32);
    CHECK(type_for(i8{3}, to_scalar(-7, KILN_LITERAL)) == KILN_I8);
    CHECK(y.value.i == -21);
    check_failed(call_scale(i8{1}, to_scalar(300, KILN_LITERAL), y), KILN_ERROR_VALUE,
                 "scale: by must be in the range of i8, got 300");
    check_failed(call_scale(1.0F, to_scalar(1e300, KILN_LITERAL), y), KILN_ERROR_VALUE,
                 "scale: by must be in the range of f32, got 1e+300");

    Kernel narrow = scale::kernel;
    narrow.instances.size = 2;
    const f64 element = 1;
    kiln_array x = array_of(&element, {1});
    kiln_scalar by = to_scalar(1.0F);
    check_failed(call(narrow, {&x, &by, &y}), KILN_ERROR_TYPE,
                 "scale: expected i8 or f32, got x: f64, by: f32");
}

TEST_CASE("an output that overlaps an input acts as if the input had been read first") {
    for (const i64 n : {17, 1000}) {
        std::vector<f64> x = counting(n + 1);
        const kiln_array a = array_of(x.data(), {n});
        kiln_array y = array_of(x.data() + 1, {n});
        check_ran(call_add(a, a, y), n < 100 ? KILN_PATH_REFERENCE : KILN_PATH_STAGED,
                  "result overlaps a");
        for (i64 i = 1; i <= n; ++i)
            REQUIRE(x[i] == 2 * i);
    }
}

TEST_CASE("records run as structs or as columns, and a failure leaves them as they were") {
    for (const kiln_dispatch mode : {KILN_DISPATCH_ON, KILN_DISPATCH_VERIFY, KILN_DISPATCH_OFF}) {
        std::vector<push::Pt> pts(400, {1, 2});
        const Outcome whole = push::run(pts, 1, with_dispatch(mode));
        CHECK(whole.path == (mode == KILN_DISPATCH_OFF ? KILN_PATH_REFERENCE : KILN_PATH_FAST));
        CHECK(push::last_stride == (mode == KILN_DISPATCH_ON ? 4 : 1));
        const Outcome halved = push::run(pts, 2, with_dispatch(mode));
        CHECK(halved.path == (mode == KILN_DISPATCH_OFF ? KILN_PATH_REFERENCE : KILN_PATH_STAGED));
        CHECK((pts[398].x == 5 && pts[399].x == 3 && pts[399].mass == 2));

        pts[300].mass = -1;
        check_failed(push::run(pts, 1, with_dispatch(mode)), KILN_ERROR_VALUE,
                     "push: a negative mass at 300");
        CHECK(pts[0].x == 5);
    }
    std::vector<f64> bytes(8);
    kiln_array x = array_of(bytes.data(), {4});
    kiln_array mass = array_of(reinterpret_cast<f32*>(bytes.data() + 3), {4});
    check_failed(call(push::kernel, {&x, &mass}), KILN_ERROR_VALUE,
                 "push: pts.x and pts.mass are both written, so they must not overlap");
    mass.extents[0] = 3;
    check_failed(call(push::kernel, {&x, &mass}), KILN_ERROR_VALUE,
                 "push: pts.mass must have shape [n] = [4], got [3] (n = 4 from pts.x)");
}

TEST_CASE("verify names the first differing element and commits nothing") {
    constexpr FastBody wrong[] = {{baseline, Layout::Columns, [](const Frame& frame) {
                                       Add<f64>::body<false>(frame);
                                       slot<f64>(frame, 2)[0] = -NAN;
                                       slot<f64>(frame, 2)[4] = 10;
                                       return KILN_OK;
                                   }}};
    const Instance instances[] = {{Add<f64>::dtypes, wrong, Add<f64>::body<true>}};
    Kernel kernel = add;
    kernel.instances = instances;
    std::vector<f64> x = {NAN, 2, 3, 4, 5, 6};
    std::vector<f64> out(6);
    kiln_array a = array_of(x.data(), {2, 3});
    kiln_array y = array_of(out.data(), {2, 3});
    x[4] = 5.25;
    check_failed(call(kernel, {&a, &a, &y}, with_dispatch(KILN_DISPATCH_VERIFY)), KILN_ERROR_VERIFY,
                 "add: verify failed at result[1, 1]: the fast path gives 10 and the reference "
                 "path 10.5");
    CHECK(out == std::vector<f64>(6));
    x[4] = 5;
    check_ran(call(kernel, {&a, &a, &y}, with_dispatch(KILN_DISPATCH_VERIFY)), KILN_PATH_FAST);
    CHECK(out[5] == 12);
}

TEST_CASE("verify compares what a program prints and how it ends, and prints once") {
    constexpr Body fails = [](const Frame& frame) {
        print(frame, "a\nb\n", 4);
        report(frame, "stopped");
        return KILN_ERROR_INDEX;
    };
    constexpr Body prints_b = [](const Frame& frame) { return print(frame, "a\nb\n", 4), KILN_OK; };
    constexpr Body prints_c = [](const Frame& frame) { return print(frame, "a\nc\n", 4), KILN_OK; };
    Captured captured;
    const auto verify = [&](Body first, Body second) {
        const FastBody fast[] = {{baseline, Layout::Columns, first}};
        const Instance instances[] = {{{}, fast, second}};
        captured.text.clear();
        return call(
            {.name = "main", .baseline = baseline, .instances = instances, .is_program = true}, {},
            captured.options(KILN_DISPATCH_VERIFY));
    };
    check_failed(verify(fails, fails), KILN_ERROR_INDEX, "stopped");
    CHECK(captured.text == "a\nb\n");
    check_failed(verify(prints_b, prints_c), KILN_ERROR_VERIFY,
                 "verify failed at line 2 of the output: the fast path gives \"b\" and the "
                 "reference path \"c\"");
    CHECK(captured.text.empty());
    check_failed(verify(prints_b, fails), KILN_ERROR_VERIFY,
                 "verify failed: the fast path ends in \"success\" and the reference path in "
                 "\"stopped\"");
}

TEST_CASE("a bad setting or an old CPU fails the call with its cause") {
    const auto resolve = [](const Settings& defaults) {
        kiln_call record = {};
        Context context(add, record);
        const kiln_status status = resolve_options(context, defaults);
        return Outcome{status, KILN_PATH_NONE, record.message};
    };
    const auto with_variable = [](const char* name, const char* value) {
        settings(); // the process's own are read before the change
        setenv(name, value, 1);
        const Settings result = read_settings();
        unsetenv(name);
        return result;
    };
    CHECK(with_variable("KILN_THREADS", "3").threads == 3);
    CHECK(with_variable("KILN_MEMORY_BUDGET", "0").memory_budget < 0);
    CHECK(with_variable("KILN_DISPATCH", "verify").dispatch == KILN_DISPATCH_VERIFY);
    CHECK(resolve(with_variable("KILN_ISA", "")).status == KILN_OK);
    check_failed(resolve(with_variable("KILN_THREADS", "2x")), KILN_ERROR_VALUE,
                 "add: KILN_THREADS must be a number from 1 to 1024, got \"2x\"");
    check_failed(resolve(with_variable("KILN_DISPATCH", "fast")), KILN_ERROR_VALUE,
                 "add: KILN_DISPATCH must be on, off or verify, got \"fast\"");
#if defined(__x86_64__)
    check_failed(resolve({}), KILN_ERROR_CPU,
                 "add: needs a CPU with x86-64-v3, and this one is older");
#endif
}

} // namespace kiln::test
