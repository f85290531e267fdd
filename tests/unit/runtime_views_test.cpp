// Copies, element reads and the overlap test, against plain loops over random views.
#include "kiln/core/overlap.h"
#include "tests/unit/runtime_fixture.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

namespace kiln::test {
namespace {

class Random {
public:
    i64 operator()(i64 low, i64 high) { return std::uniform_int_distribution(low, high)(engine); }

    std::mt19937_64 engine{11};
};

/// The address of each element, in C order.
template <class View>
std::vector<char*> addresses(const View& view) {
    std::vector<char*> all = {static_cast<char*>(view.data)};
    for (int axis = 0; axis < view.rank; ++axis) {
        std::vector<char*> next;
        for (char* start : all)
            for (i64 i = 0; i < view.extents[axis]; ++i)
                next.push_back(start + i * view.strides[axis]);
        all = std::move(next);
    }
    return all;
}

/// Permuted, stepped, reversed, misaligned and byte-swapped at random.
template <class T>
struct Scattered {
    Scattered(Random& random, const std::vector<i64>& shape) : array(array_of<T>(nullptr, shape)) {
        std::vector<int> order(shape.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::shuffle(order, random.engine);
        i64 size = sizeof(T);
        i64 start = random(0, 3) == 0 ? 1 : 0;
        for (const int axis : order) {
            const i64 stride = size * (random(0, 3) == 0 ? 2 : 1);
            const bool reversed = random(0, 3) == 0;
            array.strides[axis] = reversed ? -stride : stride;
            start += reversed ? stride * (shape[axis] - 1) : 0;
            size = stride * shape[axis];
        }
        bytes.resize(size + 1);
        array.data = bytes.data() + start;
        array.flags = random(0, 2) == 0 ? KILN_BYTE_SWAPPED : 0;
        elements = addresses(array);
    }

    T ordered(T value) const {
        auto* first = reinterpret_cast<char*>(&value);
        if (array.flags != 0)
            std::reverse(first, first + sizeof value);
        return value;
    }
    void set(std::size_t i, T value) { store(elements[i], ordered(value)); }
    T get(std::size_t i) const { return ordered(load<T>(elements[i])); }

    kiln_array array;
    std::vector<char> bytes;
    std::vector<char*> elements;
};

template <class From, class To>
void check_random_views(Random& random) {
    constexpr i64 longest[] = {20000, 300, 70};
    for (int round = 0; round < 16; ++round) {
        std::vector<i64> shape(random(1, 3));
        for (i64& extent : shape)
            extent = random(1, random(0, 3) == 0 ? 4 : longest[shape.size() - 1]);
        Scattered<From> a(random, shape);
        Scattered<To> y(random, shape);
        for (std::size_t i = 0; i < a.elements.size(); ++i)
            a.set(i, static_cast<From>(i % 251));
        const To one = 1;
        kiln_array b = array_of(&one, {});
        kiln_options options = with_dispatch(round % 4 == 0 ? KILN_DISPATCH_OFF : KILN_DISPATCH_ON);
        options.threads = 3;
        REQUIRE(call(Add<To>::kernel, {&a.array, &b, &y.array}, options).status == KILN_OK);
        int wrong = 0;
        for (std::size_t i = 0; i < a.elements.size(); ++i)
            wrong += y.get(i) != static_cast<To>(static_cast<To>(a.get(i)) + 1);
        CHECK(wrong == 0);
    }
}

Strided random_view(Random& random, char* middle) {
    constexpr kiln_dtype dtypes[] = {KILN_U8, KILN_U16, KILN_F32, KILN_F64};
    Strided view = {middle, dtypes[random(0, 3)], false, static_cast<i32>(random(0, 3)), {}, {}};
    const i64 unit = random(0, 1) == 0 ? 1 : size_of(view.dtype);
    view.data += random(-8, 8) * unit;
    for (int axis = 0; axis < view.rank; ++axis) {
        view.extents[axis] = random(0, 5);
        view.strides[axis] = random(-20, 20) * unit;
    }
    return view;
}

std::multiset<char*> bytes_of(const Strided& view) {
    std::multiset<char*> bytes;
    for (char* element : addresses(view))
        for (i64 i = 0; i < size_of(view.dtype); ++i)
            bytes.insert(element + i);
    return bytes;
}

} // namespace

TEST_CASE("any layout, byte order and safe cast gives what a dense native copy would") {
    Random random;
    check_random_views<f64, f64>(random);
    check_random_views<f32, f64>(random);
    check_random_views<u64, f64>(random);
    check_random_views<i8, f32>(random);
    check_random_views<u16, i32>(random);
    check_random_views<u8, u8>(random);
}

TEST_CASE("f16 and bool arrays are read by value on both paths") {
    std::vector<u16> halves(0x10000);
    std::iota(halves.begin(), halves.end(), 0);
    const std::vector<u8> truths = {0, 1, 2, 255};
    const f32 negative_zero = -0.0F;
    for (const kiln_dispatch mode : {KILN_DISPATCH_ON, KILN_DISPATCH_OFF}) {
        kiln_array a = array_of(halves);
        kiln_array b = array_of(&negative_zero, {});
        kiln_array y = {};
        a.dtype = KILN_F16;
        REQUIRE(call(Add<f32>::kernel, {&a, &b, &y}, with_dispatch(mode)).status == KILN_OK);
        const std::vector<f32> got = take<f32>(y);
        int wrong = 0;
        for (const u16 bits : halves) {
            const int exponent = bits >> 10 & 31;
            const int fraction = bits & 1023;
            const double size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                                : exponent == 0 ? std::ldexp(fraction, -24)
                                                : std::ldexp(1024 + fraction, exponent - 25);
            wrong += std::isnan(size) ? !std::isnan(got[bits])
                                      : std::abs(got[bits]) != size ||
                                            std::signbit(got[bits]) != (bits >= 0x8000);
        }
        CHECK(wrong == 0);

        a = array_of(truths.data(), {50, 4}, {0, 1});
        a.dtype = KILN_BOOL;
        REQUIRE(call(Add<f32>::kernel, {&a, &b, &y}, with_dispatch(mode)).status == KILN_OK);
        const std::vector<f32> ones = take<f32>(y);
        CHECK(std::vector(ones.end() - 4, ones.end()) == std::vector<f32>{0, 1, 1, 1});
    }
}

TEST_CASE("overlap is exact") {
    Random random;
    std::vector<char> memory(8192);
    int wrong = 0;
    int overlapping = 0;
    for (int round = 0; round < 5000; ++round) {
        const Strided a = random_view(random, &memory[4096]);
        const Strided b = random_view(random, &memory[4096]);
        const std::multiset<char*> bytes = bytes_of(a);
        const bool shared =
            std::ranges::any_of(bytes_of(b), [&](char* byte) { return bytes.contains(byte); });
        overlapping += shared;
        wrong += overlap(a, b) != shared;
        wrong += overlaps_itself(a) != (std::ranges::adjacent_find(bytes) != bytes.end());
    }
    CHECK(wrong == 0);
    CHECK(overlapping > 500);

    constexpr i64 n = 1 << 20;
    const Strided left = {memory.data(), KILN_F64, false, 2, {n, 100}, {1600, 8}};
    Strided right = left;
    right.data += 800;
    CHECK(!overlap(left, right));
    right.data -= 1;
    CHECK(overlap(left, right));
}

} // namespace kiln::test
