// The element types, and NumPy's rules for mixing them.
#pragma once

#include "kiln/abi/abi.h"

#include <cstdint>
#include <optional>
#include <string_view>

namespace kiln::ir {

enum class ScalarType : std::uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64 };

/// The spelling in source, such as "f64".
std::string_view name_of(ScalarType type);
std::optional<ScalarType> scalar_type_named(std::string_view name);
kiln_dtype dtype_of(ScalarType type);
int size_of(ScalarType type);

/// A bool is stored, and folded, as a byte that is true unless it is 0.
constexpr ScalarType storage_type(ScalarType type) {
    return type == ScalarType::Bool ? ScalarType::U8 : type;
}

bool is_float(ScalarType type);
bool is_signed(ScalarType type);
bool is_unsigned(ScalarType type);
bool is_integer(ScalarType type);

/// The smallest type that both cast to safely. There is none for u64 with a signed type.
std::optional<ScalarType> promote(ScalarType a, ScalarType b);
bool casts_safely(ScalarType from, ScalarType to);

} // namespace kiln::ir
