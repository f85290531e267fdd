// One loop, instantiated for every safe cast and specialised for the strides that vectorise.
#include "kiln/core/convert.h"

#include "kiln/core/elements.h"

#if defined(__x86_64__)
#define KILN_VECTOR_TARGET [[gnu::target("avx2")]]
#else
#define KILN_VECTOR_TARGET
#endif

namespace kiln::rt {
namespace {

template <class To, class From, bool Swap>
[[gnu::always_inline]] inline void convert_row(char* __restrict to, i64 to_stride,
                                               const char* __restrict from, i64 from_stride,
                                               i64 count) {
    for (i64 i = 0; i < count; ++i)
        store(to + i * to_stride, static_cast<To>(load<From>(from + i * from_stride, Swap)));
}

template <class To, class From, bool Swap>
KILN_VECTOR_TARGET void convert(Plane to, Plane from, i64 rows, i64 columns) {
    constexpr i64 to_size = sizeof(To);
    constexpr i64 from_size = sizeof(From);
    constexpr bool is_plain_copy = std::is_same_v<To, From> && !Swap;
    const i64 stride = from.column_stride;
    for (; rows > 0; --rows, to.data += to.row_stride, from.data += from.row_stride) {
        if (to.column_stride != to_size)
            convert_row<To, From, Swap>(to.data, to.column_stride, from.data, stride, columns);
        else if (stride == from_size)
            convert_row<To, From, Swap>(to.data, to_size, from.data, from_size, columns);
        else if (is_plain_copy && stride == -from_size)
            convert_row<To, From, Swap>(to.data, to_size, from.data, -from_size, columns);
        else if (is_plain_copy && stride == 0)
            convert_row<To, From, Swap>(to.data, to_size, from.data, 0, columns);
        else
            convert_row<To, From, Swap>(to.data, to_size, from.data, stride, columns);
    }
}

template <class To, class From>
Converter converter_for(bool swap) {
    if constexpr (std::is_same_v<To, From> && !std::is_same_v<To, Unsigned<sizeof(To)>>)
        return converter_for<Unsigned<sizeof(To)>, Unsigned<sizeof(To)>>(swap);
    else if constexpr (std::is_same_v<To, Half> || !casts_safely(dtype_of<From>, dtype_of<To>))
        return nullptr;
    else
        return swap ? convert<To, From, (sizeof(From) > 1)> : convert<To, From, false>;
}

} // namespace

Converter converter(kiln_dtype to, kiln_dtype from, bool swap) {
    return visit_dtype(to, [&]<class To>() {
        return visit_dtype(from, [&]<class From>() { return converter_for<To, From>(swap); });
    });
}

} // namespace kiln::rt
