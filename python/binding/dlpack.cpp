// DLPack's structs are spelled out here, since distributions ship headers from before version 1.
#include "python/binding/dlpack.h"

#include "kiln/abi/arrays.h"
#include "kiln/abi/dtypes.h"

#include <memory>

namespace kiln::python {
namespace {

constexpr int32_t cuda_device_type = 2;
constexpr uint64_t read_only_flag = 1;

struct ElementType {
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;

    bool operator==(const ElementType&) const = default;
};

struct PlainTensor {
    void* data;
    int32_t device_type;
    int32_t device;
    int32_t rank;
    ElementType type;
    int64_t* extents;
    int64_t* strides; // in elements; null is C order
    uint64_t byte_offset;
};

struct LegacyTensor {
    static constexpr const char* capsule_name = "dltensor";

    PlainTensor tensor;
    void* context;
    void (*deleter)(LegacyTensor*);
};

struct VersionedTensor {
    static constexpr const char* capsule_name = "dltensor_versioned";

    uint32_t major = 1;
    uint32_t minor = 0;
    void* context;
    void (*deleter)(VersionedTensor*);
    uint64_t flags = 0;
    PlainTensor tensor;
};

ElementType element_type_of(kiln_dtype dtype) {
    const auto [name, kind, size] = rt::dtype_info[dtype];
    const uint8_t code = kind == 'i' ? 0 : kind == 'u' ? 1 : kind == 'f' ? 2 : 6;
    return {code, static_cast<uint8_t>(8 * size), 1};
}

kiln_dtype dtype_of(ElementType type) {
    for (int dtype = KILN_BOOL; dtype <= KILN_F64; ++dtype)
        if (element_type_of(static_cast<kiln_dtype>(dtype)) == type)
            return static_cast<kiln_dtype>(dtype);
    fail(PyExc_TypeError, "Kiln takes bools, integers, and IEEE floats of 16 to 64 bits");
}

kiln_array describe(const PlainTensor& tensor, bool is_read_only) {
    if (tensor.rank < 0 || tensor.rank > KILN_MAX_RANK)
        fail(PyExc_ValueError, "it has %d axes, and Kiln takes at most %d", tensor.rank,
             KILN_MAX_RANK);
    const char* data = static_cast<const char*>(tensor.data);
    kiln_array array = kiln_dense(data != nullptr ? data + tensor.byte_offset : data,
                                  dtype_of(tensor.type), tensor.rank, tensor.extents);
    for (int axis = 0; tensor.strides != nullptr && axis < tensor.rank; ++axis)
        array.strides[axis] = tensor.strides[axis] * kiln_dtype_size(array.dtype);
    array.flags = is_read_only ? KILN_READ_ONLY : 0;
    return array;
}

/// Null if the capsule holds something else, or has been consumed.
template <class Managed>
Managed* held_by(PyObject* capsule) {
    return PyCapsule_IsValid(capsule, Managed::capsule_name)
               ? static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::capsule_name))
               : nullptr;
}

template <class Managed>
struct Export {
    Managed managed;
    int64_t extents[KILN_MAX_RANK];
    int64_t strides[KILN_MAX_RANK];
    PyObject* owner;

    /// A consumer may call this on any thread, and after the interpreter has gone.
    static void destroy(Managed* managed) {
        const std::unique_ptr<Export> self(static_cast<Export*>(managed->context));
        if (!Py_IsInitialized())
            return;
        const PyGILState_STATE state = unless_exiting(PyGILState_Ensure);
        Py_DECREF(self->owner);
        PyGILState_Release(state);
    }

    static void destroy_unconsumed(PyObject* capsule) {
        if (Managed* managed = held_by<Managed>(capsule))
            destroy(managed);
    }
};

template <class Managed>
nb::object export_as(const kiln_array& array, int32_t device, nb::handle owner) {
    auto record = std::make_unique<Export<Managed>>();
    void* data = array.data;
    for (int axis = 0; axis < array.rank; ++axis) {
        data = array.extents[axis] != 0 ? data : nullptr; // as DLPack asks of an empty tensor
        record->extents[axis] = array.extents[axis];
        record->strides[axis] = array.strides[axis] / kiln_dtype_size(array.dtype);
    }
    Managed& managed = record->managed;
    managed.tensor = {data,
                      cuda_device_type,
                      device,
                      array.rank,
                      element_type_of(array.dtype),
                      record->extents,
                      record->strides,
                      0};
    managed.deleter = Export<Managed>::destroy;
    nb::object capsule = checked(
        PyCapsule_New(&managed, Managed::capsule_name, Export<Managed>::destroy_unconsumed));
    record->owner = owner.inc_ref().ptr();
    managed.context = record.release();
    return capsule;
}

} // namespace

Tensor::Tensor(nb::object its_capsule) : capsule(std::move(its_capsule)) {
    const auto* versioned = held_by<VersionedTensor>(capsule.ptr());
    is_versioned = versioned != nullptr;
    if (is_versioned && versioned->major == 1)
        array = describe(versioned->tensor, (versioned->flags & read_only_flag) != 0);
    else if (const auto* legacy = held_by<LegacyTensor>(capsule.ptr()))
        array = describe(legacy->tensor, /*is_read_only=*/true);
    else
        fail(PyExc_TypeError, "it gave no tensor of DLPack 0 or 1");
}

nb::object export_tensor(const kiln_array& array, int32_t device, nb::handle owner,
                         bool versioned) {
    return versioned ? export_as<VersionedTensor>(array, device, owner)
                     : export_as<LegacyTensor>(array, device, owner);
}

} // namespace kiln::python
