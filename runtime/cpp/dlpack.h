// Views of DLPack tensors, and results as DLPack tensors. Neither copies elements.
#pragma once

#include "kiln/abi/dlpack.h"
#include "kiln/abi/dtypes.h"
#include "kiln/cpp/array.h"

#include <string>

namespace kiln {

/// For an array parameter, which checks the element type when it is called.
inline kiln_array from_dlpack(const DLTensor& tensor) {
    kiln_array array = {};
    if (const kiln_status status = kiln_from_dlpack(&tensor, &array))
        throw Error(status,
                    status == KILN_ERROR_TYPE
                        ? "kiln::from_dlpack: the tensor has an element type that Kiln lacks"
                        : "kiln::from_dlpack: the tensor must be in CPU memory and have "
                          "rank 8 or less");
    return array;
}

/// For a tensor whose elements must be T.
template <class T>
View<T> from_dlpack(const DLTensor& tensor) {
    constexpr kiln_dtype expected = rt::dtype_of<std::remove_const_t<T>>;
    const kiln_array array = from_dlpack(tensor);
    if (array.dtype != expected)
        throw Error(KILN_ERROR_TYPE, std::string("kiln::from_dlpack: the tensor must be ") +
                                         rt::dtype_info[expected].name + ", got " +
                                         rt::dtype_info[array.dtype].name);
    return View<T>(array);
}

/// The tensor owns the elements until its deleter is called.
template <class T>
DLManagedTensor* to_dlpack(Array<T> array) {
    struct Owner {
        Array<T> array;
        int64_t shape[KILN_MAX_RANK] = {};
        int64_t strides[KILN_MAX_RANK] = {};
        DLManagedTensor managed = {};
    };
    auto* owner = new Owner{std::move(array)};
    const kiln_array& source = owner->array.descriptor();
    for (int axis = 0; axis < source.rank; ++axis) {
        owner->shape[axis] = source.extents[axis];
        owner->strides[axis] = source.strides[axis] / static_cast<int64_t>(sizeof(T));
    }
    owner->managed.dl_tensor = {source.data,
                                {kDLCPU, 0},
                                source.rank,
                                kiln_dlpack_type(rt::dtype_of<T>),
                                owner->shape,
                                owner->strides,
                                0};
    owner->managed.manager_ctx = owner;
    owner->managed.deleter = [](DLManagedTensor* self) {
        delete static_cast<Owner*>(self->manager_ctx);
    };
    return &owner->managed;
}

} // namespace kiln
