// Facts about element types that the compiler and the guards must agree on.
#pragma once

#include "kiln/abi/abi.h"

namespace kiln::rt {

struct DtypeInfo {
    const char* name;
    char kind; // NumPy's: 'b', 'i', 'u' or 'f'
    int size;
};

/// Indexed by kiln_dtype.
inline constexpr DtypeInfo dtype_info[] = {
    {"none", 0, 0},  {"bool", 'b', 1}, {"i8", 'i', 1},  {"i16", 'i', 2}, {"i32", 'i', 4},
    {"i64", 'i', 8}, {"u8", 'u', 1},   {"u16", 'u', 2}, {"u32", 'u', 4}, {"u64", 'u', 8},
    {"f16", 'f', 2}, {"f32", 'f', 4},  {"f64", 'f', 8},
};

/// NumPy's `can_cast(from, to, "safe")`.
constexpr bool casts_safely(kiln_dtype from, kiln_dtype to) {
    const DtypeInfo source = dtype_info[from];
    const DtypeInfo target = dtype_info[to];
    if (source.kind == target.kind)
        return source.size <= target.size;
    if (source.kind == 'b' || (to == KILN_F64 && from != KILN_NO_DTYPE))
        return to != KILN_NO_DTYPE;
    const bool widens_kind = (source.kind == 'u' && target.kind == 'i') ||
                             ((source.kind == 'u' || source.kind == 'i') && target.kind == 'f');
    return widens_kind && source.size < target.size;
}

} // namespace kiln::rt
