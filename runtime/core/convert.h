// The inner loops of a copy: casts, byte swaps and gathers.
#pragma once

#include "kiln/abi/frame.h"

namespace kiln::rt {

/// One side of a two-dimensional copy.
struct Plane {
    char* data;
    i64 row_stride;
    i64 column_stride;

    Plane transposed() const { return {data, column_stride, row_stride}; }
};

using Converter = void (*)(Plane to, Plane from, i64 rows, i64 columns);

/// `from` must cast safely to `to`. `swap` reverses the bytes of each element as it is read.
/// The converter needs a CPU that passed the guards.
Converter converter(kiln_dtype to, kiln_dtype from, bool swap);

/// A plain copy for a source that is dense down its columns and a destination dense along its rows.
Converter transposer(kiln_dtype dtype);

} // namespace kiln::rt
