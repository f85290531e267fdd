// Shaping views, and reading their elements one at a time.
#include "kiln/core/strided.h"

#include <algorithm>

namespace kiln::rt {

i64 Strided::count() const {
    i64 product = 1;
    for (i32 axis = 0; axis < rank; ++axis)
        product *= extents[axis];
    return product;
}

void Strided::erase_axis(i32 axis) {
    for (--rank; axis < rank; ++axis) {
        extents[axis] = extents[axis + 1];
        strides[axis] = strides[axis + 1];
    }
}

Strided broadcast(const kiln_array& array, std::span<const i64> shape) {
    const auto rank = static_cast<i32>(shape.size());
    Strided view = {static_cast<char*>(array.data), array.dtype, is_swapped(array), rank, {}, {}};
    std::ranges::copy(shape, view.extents);
    const bool empty = view.count() == 0; // its strides may be anything
    for (i32 axis = 0; axis < array.rank; ++axis)
        if (array.extents[axis] != 1 && !empty)
            view.strides[rank - array.rank + axis] = array.strides[axis];
    return view;
}

void collapse(std::span<Strided> views) {
    const Strided& first = views[0];
    for (i32 axis = first.rank; axis-- > 0;) {
        const auto steps_evenly = [&](const Strided& view) {
            return view.strides[axis] == view.strides[axis + 1] * view.extents[axis + 1];
        };
        const i64 extent = first.extents[axis];
        if (extent != 1 && (axis + 1 == first.rank || !std::ranges::all_of(views, steps_evenly)))
            continue;
        for (Strided& view : views) {
            if (extent != 1)
                view.extents[axis + 1] *= extent;
            view.erase_axis(axis);
        }
    }
    for (Strided& view : views) {
        if (view.rank == 0) {
            view.rank = 1;
            view.extents[0] = 1;
            view.strides[0] = 0;
        }
    }
}

template <class T>
T read(const Strided* array, i64 position) {
    const char* address = array->data;
    for (i32 axis = array->rank - 1; axis > 0; --axis) {
        address += position % array->extents[axis] * array->strides[axis];
        position /= array->extents[axis];
    }
    address += position * array->strides[0];
    if (array->dtype == dtype_of<T> && !array->swapped) [[likely]]
        return load<T>(address);
    return visit_dtype(array->dtype, [&]<class Stored>() {
        return static_cast<T>(load<Stored>(address, array->swapped));
    });
}

template i8 read(const Strided*, i64);
template i16 read(const Strided*, i64);
template i32 read(const Strided*, i64);
template i64 read(const Strided*, i64);
template u8 read(const Strided*, i64);
template u16 read(const Strided*, i64);
template u32 read(const Strided*, i64);
template u64 read(const Strided*, i64);
template f32 read(const Strided*, i64);
template f64 read(const Strided*, i64);

} // namespace kiln::rt
