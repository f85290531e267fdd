// The header of NumPy's .npy format, versions 1 to 3.
#pragma once

#include "driver/values/value.h"

namespace kiln::driver {

inline constexpr llvm::StringRef npy_magic = "\x93NUMPY";

/// The whole element of a plain array, or a scalar field of a structured one.
struct NpyField {
    std::string path;                 // as in ir::Column; empty in a plain array
    std::string descr;                // NumPy's spelling of the type, such as "<f8"
    kiln_dtype dtype = KILN_NO_DTYPE; // none for text, dates, complex numbers and the like
    bool swapped = false;
    std::int64_t offset = 0;
    Extents extents; // the axes within one element
    Extents strides;
};

struct NpyHeader {
    std::vector<NpyField> fields;
    bool structured = false;
    std::int64_t item_size = 0;
    Extents extents;
    Extents strides;
    std::int64_t data_offset = 0;
};

/// Also checks that the file holds all the data that its header promises.
NpyHeader read_npy_header(llvm::StringRef file, const std::string& path);

/// For an array in C order; records have the layout of their struct.
std::string write_npy_header(kiln_dtype dtype, const Extents& extents);
std::string write_npy_header(const ir::Record& record, const Extents& extents);

} // namespace kiln::driver
