// Hand-written kernels and helpers for the tests of the runtime.
#pragma once

#include "kiln/abi/arrays.h"
#include "kiln/abi/tables.h"

#include <doctest/doctest.h>

#include <numeric>
#include <string>
#include <vector>

namespace kiln::test {

using namespace rt;
using Kind = Formula::Kind;

#if defined(__x86_64__)
inline constexpr kiln_isa baseline = KILN_ISA_V3;
#else
inline constexpr kiln_isa baseline = KILN_ISA_NEON;
#endif

/// A view with strides in elements, or in C order without them.
template <class T>
kiln_array array_of(const T* data, const std::vector<i64>& extents,
                    const std::vector<i64>& strides = {}) {
    kiln_array array =
        kiln_dense(data, dtype_of<T>, static_cast<int>(extents.size()), extents.data());
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
        array.strides[axis] = strides[axis] * static_cast<i64>(sizeof(T));
    return array;
}

template <class T>
kiln_array array_of(const std::vector<T>& values) {
    return array_of(values.data(), {std::ssize(values)});
}

template <class T = f64>
std::vector<T> counting(i64 count) {
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), T{1});
    return values;
}

/// The elements of a result that the call allocated, which is freed.
template <class T = f64>
std::vector<T> take(kiln_array& result) {
    REQUIRE(result.dtype == dtype_of<T>);
    const i64 count =
        std::accumulate(result.extents, result.extents + result.rank, i64{1}, std::multiplies());
    const auto* data = static_cast<const T*>(result.data);
    std::vector<T> values(data, data + count);
    kiln_free(result.data);
    result = {};
    return values;
}

struct Outcome {
    kiln_status status;
    kiln_path path;
    std::string message;
};

inline Outcome call(const Kernel& kernel, const std::vector<void*>& arguments,
                    kiln_options options = {}) {
    kiln_call record = {};
    record.options = options;
    const kiln_status status = rt::invoke(kernel, arguments.data(), &record);
    return {status, record.path, record.message};
}

inline kiln_options with_dispatch(kiln_dispatch dispatch) {
    kiln_options options = {};
    options.dispatch = dispatch;
    return options;
}

inline void check_ran(const Outcome& outcome, kiln_path path, const std::string& reason = "") {
    CHECK(outcome.message == reason);
    REQUIRE(outcome.status == KILN_OK);
    CHECK(outcome.path == path);
}

inline void check_failed(const Outcome& outcome, kiln_status status, const std::string& message) {
    CHECK(outcome.message == message);
    CHECK(outcome.status == status);
}

template <class T>
T* slot(const Frame& frame, int position) {
    return static_cast<T*>(frame.slots[position]);
}

template <class T, bool IsReference>
T input(const Frame& frame, int position, i64 index) {
    return IsReference ? read<T>(slot<Strided>(frame, position), index)
                       : slot<T>(frame, position)[index];
}

/// kernel add(a: T[...], b: T[...]) -> T[...]
template <class T>
struct Add {
    template <bool IsReference>
    static kiln_status body(const Frame& frame) {
        for (i64 i = 0; i < frame.extents[0]; ++i)
            slot<T>(frame, 2)[i] = static_cast<T>(input<T, IsReference>(frame, 0, i) +
                                                  input<T, IsReference>(frame, 1, i));
        return KILN_OK;
    }

    static constexpr kiln_dtype dtypes[] = {dtype_of<T>, dtype_of<T>, dtype_of<T>};
    static constexpr FastBody fast[] = {{baseline, Layout::Columns, body<false>}};
    static constexpr Instance instances[] = {{dtypes, fast, body<true>}};
    static constexpr Slot slots[] = {{.name = "a", .role = Role::Input, .batched = true},
                                     {.name = "b", .role = Role::Input, .batched = true},
                                     {.name = "result", .role = Role::Result, .batched = true}};
    static constexpr Formula formulas[] = {{0, "...", Kind::Batch}};
    static constexpr Kernel kernel = {"add", baseline, instances, slots, formulas};
};

/// Runs a body as a kernel without arguments.
inline Outcome run_body(Body body, kiln_options options = {}) {
    const FastBody fast[] = {{baseline, Layout::Columns, body}};
    const Instance instances[] = {{.fast = fast}};
    return call({"test", baseline, instances}, {}, options);
}

/// Collects what a program prints.
struct Captured {
    std::string text;
    kiln_output output = {[](void* self, const char* piece, i64 size) {
                              static_cast<Captured*>(self)->text.append(piece, size);
                          },
                          this};

    kiln_options options(kiln_dispatch dispatch = KILN_DISPATCH_DEFAULT) const {
        kiln_options result = with_dispatch(dispatch);
        result.output = &output;
        return result;
    }
};

} // namespace kiln::test
