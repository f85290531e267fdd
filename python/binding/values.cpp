// Reads and makes NumPy's objects through its C API, which is several times faster than a protocol.
#include "python/binding/values.h"

#include "kiln/abi/dtypes.h"

#include <numpy/arrayscalars.h>

#include <array>
#include <type_traits>
#include <utility>

namespace kiln::python {
namespace {

static_assert(std::is_same_v<npy_intp, int64_t>, "extents pass to NumPy as they are");

/// Indexed by kiln_dtype, and by NumPy's type number.
std::array<PyArray_Descr*, std::size(rt::dtype_info)> numpy_dtypes;
std::array<kiln_dtype, NPY_NTYPES_LEGACY> kiln_dtypes;

/// The base of a result, which gives its memory back to the runtime.
struct Buffer {
    PyObject head;
    void* data;
    Py_ssize_t size;
    void (*free)(void*);
};

PyTypeObject* buffer_type;

void destroy_buffer(PyObject* self) {
    const auto* buffer = reinterpret_cast<Buffer*>(self);
    buffer->free(buffer->data);
    PyObject_Free(self);
    Py_DECREF(buffer_type);
}

/// NumPy asks this before it makes an array writeable again.
int export_buffer(PyObject* self, Py_buffer* view, int flags) {
    const auto* buffer = reinterpret_cast<Buffer*>(self);
    return PyBuffer_FillInfo(view, self, buffer->data, buffer->size, /*readonly=*/0, flags);
}

PyTypeObject* make_buffer_type() {
    PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(destroy_buffer)},
                           {Py_bf_getbuffer, reinterpret_cast<void*>(export_buffer)},
                           {}};
    PyType_Spec spec = {"kiln._core.Buffer", sizeof(Buffer), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    return reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
}

bool describe_integer(PyObject* value, kiln_scalar& scalar) {
    int overflow = 0;
    scalar = {KILN_I64, KILN_LITERAL, {.i = PyLong_AsLongLongAndOverflow(value, &overflow)}};
    if (overflow == 0)
        return true;
    scalar = {KILN_U64, KILN_LITERAL, {.u = PyLong_AsUnsignedLongLong(value)}};
    const bool fits = PyErr_Occurred() == nullptr;
    PyErr_Clear();
    return fits;
}

bool describe_literal(PyObject* value, kiln_scalar& scalar) {
    if (PyFloat_CheckExact(value))
        scalar = {KILN_F64, KILN_LITERAL, {.f = PyFloat_AS_DOUBLE(value)}};
    else if (PyBool_Check(value))
        scalar = {KILN_BOOL, KILN_LITERAL, {.i = value == Py_True}};
    else
        return PyLong_Check(value) && describe_integer(value, scalar);
    return true;
}

bool describe_element(PyObject* value, kiln_scalar& scalar) {
    kiln_array array;
    if (!describe_array(value, array) || array.rank != 0)
        return false;
    const nb::object number = checked(
        PyArray_GETITEM(reinterpret_cast<PyArrayObject*>(value), static_cast<char*>(array.data)));
    describe_literal(number.ptr(), scalar);
    scalar.dtype = array.dtype;
    scalar.flags = 0;
    return true;
}

template <class Number>
nb::object make_numpy_scalar(Number number, kiln_dtype dtype) {
    return checked(PyArray_Scalar(&number, numpy_dtypes[dtype], nullptr));
}

} // namespace

bool describe_array(PyObject* value, kiln_array& array) {
    if (!PyArray_CheckExact(value))
        return false;
    auto* source = reinterpret_cast<PyArrayObject*>(value);
    const auto type = static_cast<std::size_t>(PyArray_TYPE(source));
    const int rank = PyArray_NDIM(source);
    if (type >= kiln_dtypes.size() || kiln_dtypes[type] == KILN_NO_DTYPE || rank > KILN_MAX_RANK)
        return false;
    array.data = PyArray_DATA(source);
    array.dtype = kiln_dtypes[type];
    array.rank = static_cast<uint16_t>(rank);
    array.flags = (PyArray_ISWRITEABLE(source) ? 0 : KILN_READ_ONLY) |
                  (PyArray_ISBYTESWAPPED(source) ? KILN_BYTE_SWAPPED : 0);
    for (int axis = 0; axis < rank; ++axis) {
        array.extents[axis] = PyArray_DIM(source, axis);
        array.strides[axis] = PyArray_STRIDE(source, axis);
    }
    return true;
}

bool describe_scalar(PyObject* value, kiln_scalar& scalar) {
    if (describe_literal(value, scalar))
        return true;
    // The usual one of NumPy's scalars is spared an array of its own.
    if (PyArray_IsScalar(value, Float)) {
        scalar = {KILN_F32, 0, {.f = PyArrayScalar_VAL(value, Float)}};
        return true;
    }
    if (PyArray_IsScalar(value, Generic))
        return describe_element(checked(PyArray_FromScalar(value, nullptr)).ptr(), scalar);
    return describe_element(value, scalar);
}

nb::object make_scalar(const kiln_scalar& scalar) {
    switch (scalar.dtype) {
    case KILN_BOOL: return nb::bool_(scalar.value.i != 0);
    case KILN_I64: return checked(PyLong_FromLongLong(scalar.value.i));
    case KILN_F64: return checked(PyFloat_FromDouble(scalar.value.f));
    case KILN_F32: return make_numpy_scalar(static_cast<float>(scalar.value.f), KILN_F32);
    default:
        static_assert(NPY_BYTE_ORDER == NPY_LITTLE_ENDIAN, "a narrow integer is the first bytes");
        return make_numpy_scalar(scalar.value.u, scalar.dtype);
    }
}

nb::object adopt_array(kiln_array& array, void (*free)(void*)) {
    PyArray_Descr* dtype = numpy_dtypes[array.dtype];
    Py_INCREF(dtype);
    nb::object result = checked(PyArray_NewFromDescr(
        &PyArray_Type, dtype, array.rank, array.extents,
        /*strides=*/nullptr, array.data, array.data ? NPY_ARRAY_CARRAY : 0, nullptr));
    auto* buffer = PyObject_New(Buffer, buffer_type);
    if (buffer == nullptr)
        throw nb::python_error();
    buffer->data = std::exchange(array.data, nullptr);
    buffer->free = free;
    buffer->size = rt::dtype_info[array.dtype].size;
    for (int axis = 0; axis < array.rank; ++axis)
        buffer->size *= array.extents[axis];
    if (PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(result.ptr()), &buffer->head) != 0)
        throw nb::python_error();
    return result;
}

nb::object numpy_dtype(kiln_dtype dtype) {
    return nb::borrow(reinterpret_cast<PyObject*>(numpy_dtypes[dtype]));
}

nb::object make_array_like(const kiln_array& array) {
    PyArray_Descr* dtype = numpy_dtypes[array.dtype];
    Py_INCREF(dtype);
    return checked(PyArray_Empty(array.rank, array.extents, dtype, /*is_f_order=*/0));
}

void initialize_values() {
    if (PyArray_ImportNumPyAPI() != 0)
        throw nb::python_error();
    buffer_type = make_buffer_type();
    // Downwards, so that i64 is `long`, as in NumPy, and not `long long`.
    for (int type = NPY_HALF; type >= NPY_BOOL; --type) {
        PyArray_Descr* candidate = PyArray_DescrFromType(type);
        for (int dtype = KILN_BOOL; dtype <= KILN_F64; ++dtype) {
            const rt::DtypeInfo& info = rt::dtype_info[dtype];
            if (candidate->kind == info.kind && PyDataType_ELSIZE(candidate) == info.size) {
                numpy_dtypes[dtype] = candidate;
                kiln_dtypes[type] = static_cast<kiln_dtype>(dtype);
            }
        }
    }
}

} // namespace kiln::python
