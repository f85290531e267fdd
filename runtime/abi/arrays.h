/* Helpers that fill in array descriptors. Valid as C11 and as C++20. */
#ifndef KILN_ARRAYS_H
#define KILN_ARRAYS_H

#include "kiln/abi/abi.h"

#include <stddef.h>

#ifdef __cplusplus
#define KILN_CAST(type, value) static_cast<type>(value)
#define KILN_WRITABLE(pointer) const_cast<void*>(pointer)
#define KILN_ZERO                                                                                  \
    {                                                                                              \
    }
#define KILN_MEMBER(type, member) type::member
#else
#include <assert.h>
#include <stdbool.h>
#define KILN_CAST(type, value) ((type)(value))
#define KILN_WRITABLE(pointer) ((void*)(uintptr_t)(pointer))
#define KILN_ZERO {0}
#define KILN_MEMBER(type, member) ((type*)0)->member
#endif

#define KILN_ASSERT_SIZE(type, size)                                                               \
    static_assert(sizeof(type) == (size), #type " has another size than the kernels were built "   \
                                                "for")

#define KILN_ASSERT_MEMBER(type, member, offset, size)                                             \
    static_assert(                                                                                 \
        offsetof(type, member) == (offset) && sizeof(KILN_MEMBER(type, member)) == (size),         \
        #member " of " #type " has another place or size than the kernels were built for")

/* The bytes of one element; 0 for what is no dtype. */
static inline int64_t kiln_dtype_size(kiln_dtype dtype) {
    if (dtype == KILN_I64 || dtype == KILN_U64 || dtype == KILN_F64)
        return 8;
    if (dtype == KILN_I32 || dtype == KILN_U32 || dtype == KILN_F32)
        return 4;
    if (dtype == KILN_I16 || dtype == KILN_U16 || dtype == KILN_F16)
        return 2;
    return dtype == KILN_BOOL || dtype == KILN_I8 || dtype == KILN_U8 ? 1 : 0;
}

/* Appends an axis. One too many leaves a rank that every kernel refuses. */
static inline void kiln_add_axis(kiln_array* array, int64_t extent, int64_t byte_stride) {
    if (array->rank < KILN_MAX_RANK) {
        array->extents[array->rank] = extent;
        array->strides[array->rank] = byte_stride;
    }
    array->rank++;
}

/* Makes the strides those of C order, for elements of `size` bytes. */
static inline void kiln_make_dense(kiln_array* array, int64_t size) {
    uint64_t stride = KILN_CAST(uint64_t, size); /* may wrap: a kernel refuses such extents */
    for (int axis = array->rank <= KILN_MAX_RANK ? array->rank : 0; axis-- > 0;) {
        array->strides[axis] = KILN_CAST(int64_t, stride);
        stride *= KILN_CAST(uint64_t, array->extents[axis]);
    }
}

/* Numbers in C order. */
static inline kiln_array kiln_dense(const void* data, kiln_dtype dtype, int rank,
                                    const int64_t* extents) {
    kiln_array array = KILN_ZERO;
    array.data = KILN_WRITABLE(data);
    array.dtype = dtype;
    for (int axis = 0; axis < rank; ++axis)
        kiln_add_axis(&array, extents[axis], 0);
    kiln_make_dense(&array, kiln_dtype_size(dtype));
    return array;
}

static inline kiln_array kiln_vector(const void* data, kiln_dtype dtype, int64_t count) {
    return kiln_dense(data, dtype, 1, &count);
}

/* An array of structs, for a module's MODULE_SHAPE_columns function to split. */
static inline kiln_array kiln_structs(const void* data, int64_t count, size_t struct_size) {
    kiln_array array = kiln_vector(data, KILN_NO_DTYPE, count);
    array.strides[0] = KILN_CAST(int64_t, struct_size);
    return array;
}

/* Makes `field` describe the member at a byte offset in each of the structs. */
static inline void kiln_field(kiln_array* field, const kiln_array* structs, kiln_dtype dtype,
                              int64_t offset) {
    field->data = structs->data ? KILN_CAST(char*, structs->data) + offset : structs->data;
    field->dtype = dtype;
    field->flags = structs->flags;
    field->rank = structs->rank;
    for (int axis = 0; axis < structs->rank && axis < KILN_MAX_RANK; ++axis) {
        field->extents[axis] = structs->extents[axis];
        field->strides[axis] = structs->strides[axis];
    }
}

#endif
