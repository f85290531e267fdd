// Views of DLPack tensors, and results as DLPack tensors. Neither copies elements.
#pragma once

#include "kiln/abi/cuda.h"
#include "kiln/abi/dlpack.h"
#include "kiln/abi/dtypes.h"
#include "kiln/cpp/array.h"

#include <string>

#pragma weak kiln_cuda_device_of // only a CUDA module has it, and only its results need it

namespace kiln {
namespace detail {

/// One of the two C functions that describe tensors, with the words for its errors.
struct TensorReader {
    const char* name;
    kiln_status (*describe)(const DLTensor*, kiln_array*);
    const char* memory;

    [[noreturn]] void refuse(kiln_status status, const std::string& reason) const {
        throw Error(status, name + (": the tensor " + reason));
    }

    kiln_array array(const DLTensor& tensor) const {
        kiln_array described = {};
        const kiln_status status = describe(&tensor, &described);
        if (status == KILN_ERROR_TYPE)
            refuse(status, "has an element type that Kiln lacks");
        if (status != KILN_OK)
            refuse(status, std::string("must be in ") + memory + " memory and have rank 8 or less");
        return described;
    }

    template <class T>
    View<T> view(const DLTensor& tensor) const {
        constexpr kiln_dtype expected = rt::dtype_of<std::remove_const_t<T>>;
        const kiln_array described = array(tensor);
        if (described.dtype != expected)
            refuse(KILN_ERROR_TYPE, std::string("must be ") + rt::dtype_info[expected].name +
                                        ", got " + rt::dtype_info[described.dtype].name);
        return View<T>(described);
    }
};

constexpr TensorReader cpu_tensors = {"kiln::from_dlpack", kiln_from_dlpack, "CPU"};
constexpr TensorReader gpu_tensors = {"kiln::from_cuda_dlpack", kiln_from_cuda_dlpack, "GPU"};

} // namespace detail

/// For an array parameter, which checks the element type when it is called.
inline kiln_array from_dlpack(const DLTensor& tensor) {
    return detail::cpu_tensors.array(tensor);
}

/// For a tensor whose elements must be T.
template <class T>
View<T> from_dlpack(const DLTensor& tensor) {
    return detail::cpu_tensors.view<T>(tensor);
}

/// The same two for a CUDA module.
inline kiln_array from_cuda_dlpack(const DLTensor& tensor) {
    return detail::gpu_tensors.array(tensor);
}

template <class T>
View<T> from_cuda_dlpack(const DLTensor& tensor) {
    return detail::gpu_tensors.view<T>(tensor);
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
    void* data = source.data;
    for (int axis = 0; axis < source.rank; ++axis) {
        data = source.extents[axis] != 0 ? data : nullptr; // as DLPack asks of an empty tensor
        owner->shape[axis] = source.extents[axis];
        owner->strides[axis] = source.strides[axis] / static_cast<int64_t>(sizeof(T));
    }
    const DLDevice device = owner->array.on_device()
                                ? DLDevice{kDLCUDA, kiln_cuda_device_of(source.data)}
                                : DLDevice{kDLCPU, 0};
    owner->managed.dl_tensor = {
        data,           device, source.rank, kiln_dlpack_type(rt::dtype_of<T>), owner->shape,
        owner->strides, 0};
    owner->managed.manager_ctx = owner;
    owner->managed.deleter = [](DLManagedTensor* self) {
        delete static_cast<Owner*>(self->manager_ctx);
    };
    return &owner->managed;
}

} // namespace kiln
