// One loop, instantiated for every safe cast and specialised for the strides that vectorise.
#include "kiln/core/convert.h"

#include "kiln/core/elements.h"

#include <algorithm>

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
#pragma GCC unroll 4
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
        else if (is_plain_copy && stride == 2 * from_size)
            convert_row<To, From, Swap>(to.data, to_size, from.data, 2 * from_size, columns);
        else if (is_plain_copy && stride == 3 * from_size)
            convert_row<To, From, Swap>(to.data, to_size, from.data, 3 * from_size, columns);
        else if (is_plain_copy && stride == 4 * from_size)
            convert_row<To, From, Swap>(to.data, to_size, from.data, 4 * from_size, columns);
        else if (is_plain_copy && stride == 0)
            convert_row<To, From, Swap>(to.data, to_size, from.data, 0, columns);
        else
            convert_row<To, From, Swap>(to.data, to_size, from.data, stride, columns);
    }
}

/// Four rows and four columns at a time, in registers. The last four overlap those before them.
template <class T>
KILN_VECTOR_TARGET void transpose_fours(Plane to, Plane from, i64 rows, i64 columns) {
    using Four [[gnu::vector_size(4 * sizeof(T))]] = T;
    using Stored [[gnu::aligned(1), gnu::may_alias]] = Four;
    constexpr i64 size = sizeof(T);
    if (std::min(rows, columns) < 4)
        return rows <= columns
                   ? convert<T, T, false>(to, from, rows, columns)
                   : convert<T, T, false>(to.transposed(), from.transposed(), columns, rows);
    for (i64 next_column = 0; next_column < columns; next_column += 4) {
        const i64 column = std::min(next_column, columns - 4);
        for (i64 next_row = 0; next_row < rows; next_row += 4) {
            const i64 row = std::min(next_row, rows - 4);
            const char* source = from.data + column * from.column_stride + row * size;
            char* target = to.data + row * to.row_stride + column * size;
            Four in[4];
#pragma GCC unroll 4
            for (int i = 0; i < 4; ++i)
                in[i] = *reinterpret_cast<const Stored*>(source + i * from.column_stride);
            const Four even_left = __builtin_shufflevector(in[0], in[1], 0, 4, 2, 6);
            const Four odd_left = __builtin_shufflevector(in[0], in[1], 1, 5, 3, 7);
            const Four even_right = __builtin_shufflevector(in[2], in[3], 0, 4, 2, 6);
            const Four odd_right = __builtin_shufflevector(in[2], in[3], 1, 5, 3, 7);
            const Four out[4] = {__builtin_shufflevector(even_left, even_right, 0, 1, 4, 5),
                                 __builtin_shufflevector(odd_left, odd_right, 0, 1, 4, 5),
                                 __builtin_shufflevector(even_left, even_right, 2, 3, 6, 7),
                                 __builtin_shufflevector(odd_left, odd_right, 2, 3, 6, 7)};
#pragma GCC unroll 4
            for (int i = 0; i < 4; ++i)
                *reinterpret_cast<Stored*>(target + i * to.row_stride) = out[i];
        }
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

Converter transposer(kiln_dtype dtype) {
    return visit_dtype(dtype,
                       []<class T>() -> Converter { return transpose_fours<Unsigned<sizeof(T)>>; });
}

void transpose(void* to, i64 to_pitch, const void* from, i64 from_pitch, i64 rows, i64 columns,
               i64 size) {
    const kiln_dtype dtype = size == 1   ? KILN_U8
                             : size == 2 ? KILN_U16
                             : size == 4 ? KILN_U32
                                         : KILN_U64;
    transposer(dtype)({static_cast<char*>(to), to_pitch * size, size},
                      {static_cast<char*>(const_cast<void*>(from)), size, from_pitch * size}, rows,
                      columns);
}

} // namespace kiln::rt
