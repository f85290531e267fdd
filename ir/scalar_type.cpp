#include "ir/scalar_type.h"

#include "kiln/abi/dtypes.h"

#include <array>

namespace kiln::ir {
namespace {

using enum ScalarType;

// Promotion takes the first of these that holds both operands.
constexpr std::array by_rank = {Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64};

const rt::DtypeInfo& info(ScalarType type) {
    return rt::dtype_info[dtype_of(type)];
}

} // namespace

kiln_dtype dtype_of(ScalarType type) {
    constexpr std::array dtypes = {KILN_BOOL, KILN_I8,  KILN_I16, KILN_I32, KILN_I64, KILN_U8,
                                   KILN_U16,  KILN_U32, KILN_U64, KILN_F32, KILN_F64};
    return dtypes[static_cast<std::size_t>(type)];
}

std::string_view name_of(ScalarType type) {
    return info(type).name;
}

std::optional<ScalarType> scalar_type_named(std::string_view name) {
    for (const ScalarType type : by_rank)
        if (name_of(type) == name)
            return type;
    return std::nullopt;
}

int size_of(ScalarType type) {
    return info(type).size;
}

bool is_float(ScalarType type) {
    return info(type).kind == 'f';
}

bool is_signed(ScalarType type) {
    return info(type).kind == 'i';
}

bool is_unsigned(ScalarType type) {
    return info(type).kind == 'u';
}

bool is_integer(ScalarType type) {
    return is_signed(type) || is_unsigned(type);
}

bool casts_safely(ScalarType from, ScalarType to) {
    return rt::casts_safely(dtype_of(from), dtype_of(to));
}

std::optional<ScalarType> promote(ScalarType a, ScalarType b) {
    if ((a == U64 && is_signed(b)) || (b == U64 && is_signed(a)))
        return std::nullopt;
    for (const ScalarType type : by_rank)
        if (casts_safely(a, type) && casts_safely(b, type))
            return type;
    return std::nullopt;
}

} // namespace kiln::ir
