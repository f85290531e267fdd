// The direct ways into a kernel: numbers, ndarrays, structured ndarrays and dicts of ndarrays.
#include "python/binding/operand.h"

#include "python/binding/cuda.h"

#include <utility>

namespace kiln::python {
namespace {

constexpr std::size_t max_layouts = 4;

bool is_structured(PyObject* value) {
    return PyArray_CheckExact(value) &&
           PyDataType_HASFIELDS(PyArray_DESCR(reinterpret_cast<PyArrayObject*>(value)));
}

/// The value under a path in nested dicts, or null.
PyObject* find(PyObject* value, std::span<const nb::object> path) {
    for (const nb::object& key : path)
        value = value && PyDict_CheckExact(value) ? PyDict_GetItem(value, key.ptr()) : nullptr;
    return value;
}

void insert(nb::dict columns, std::span<const nb::object> path, nb::handle value) {
    for (const nb::object& key : path.first(path.size() - 1)) {
        if (!columns.contains(key))
            columns[key] = new_dict();
        columns = nb::borrow<nb::dict>(nb::object(columns[key]));
    }
    columns[path.back()] = value;
}

[[gnu::noinline]] nb::object adopt_on_gpu(kiln_array& array, nb::handle call) {
    return call_python(call.attr("adopt"),
                       Allocation(nb::cast<const Cuda&>(call.attr("cuda")), array));
}

} // namespace

nb::object Adopter::operator()(kiln_array& array) const {
    return gpu_call.is_valid() ? adopt_on_gpu(array, gpu_call) : adopt_array(array, free);
}

Operand::Operand(nb::handle description)
    : description_(nb::borrow(description)), name_(description.attr("keyword")) {
    const nb::object kind = description.attr("kind");
    kind_ = kind.equal(nb::str("scalar"))  ? Kind::Scalar
            : kind.equal(nb::str("array")) ? Kind::Array
                                           : Kind::Records;
    for (const nb::handle column : description.attr("columns")) {
        Path& path = paths_.emplace_back();
        for (const nb::handle key : column.attr("path"))
            path.push_back(nb::borrow(key));
    }
}

bool Operand::describe(PyObject* value, Slot* slots) {
    if (kind_ == Kind::Array)
        return describe_array(value, slots->array);
    if (kind_ == Kind::Scalar)
        return describe_scalar(value, slots->scalar);
    if (is_structured(value))
        return describe_structs(reinterpret_cast<PyArrayObject*>(value), slots);
    return describe_columns(value, slots);
}

void Operand::convert(PyObject* value, std::span<PyObject* const> arguments, Slot* slots) const {
    nb::list others = new_list();
    for (const nb::handle argument : arguments)
        others.append(argument);
    const nb::object parts = call_python(description_.attr("convert"), nb::handle(value), others);
    for (std::size_t i = 0; i < slot_count(); ++i) {
        Slot& slot = slots[i];
        slot.owner = parts[i];
        if (!(is_scalar() ? describe_scalar(slot.owner.ptr(), slot.scalar)
                          : describe_array(slot.owner.ptr(), slot.array)))
            fail(PyExc_TypeError, "%U cannot take %R", name_.ptr(), value);
    }
}

bool Operand::describe_columns(PyObject* mapping, Slot* slots) const {
    for (const Path& path : paths_) {
        PyObject* column = find(mapping, path);
        if (column == nullptr || !describe_array(column, slots->array))
            return false;
        slots++->owner = nb::borrow(column);
    }
    return true;
}

bool Operand::describe_structs(PyArrayObject* structs, Slot* slots) {
    const Layout& layout = layout_of(PyArray_DESCR(structs));
    const int rank = PyArray_NDIM(structs);
    for (std::size_t i = 0; i < layout.fields.size(); ++i) {
        const kiln_array& field = layout.fields[i];
        if (rank + field.rank > KILN_MAX_RANK)
            return false;
        kiln_array& column = slots[i].array;
        column.data = PyArray_BYTES(structs) + layout.offsets[i];
        column.dtype = field.dtype;
        column.rank = static_cast<uint16_t>(rank + field.rank);
        column.flags = field.flags | (PyArray_ISWRITEABLE(structs) ? 0 : KILN_READ_ONLY);
        for (int axis = 0; axis < column.rank; ++axis) {
            const bool is_outer = axis < rank;
            column.extents[axis] =
                is_outer ? PyArray_DIM(structs, axis) : field.extents[axis - rank];
            column.strides[axis] =
                is_outer ? PyArray_STRIDE(structs, axis) : field.strides[axis - rank];
        }
    }
    return true;
}

const Operand::Layout& Operand::layout_of(PyArray_Descr* dtype) {
    for (const Layout& layout : layouts_)
        if (layout.dtype.ptr() == reinterpret_cast<PyObject*>(dtype) &&
            layout.names.ptr() == PyDataType_NAMES(dtype))
            return layout;
    Layout layout = measure(dtype);
    if (layouts_.size() == max_layouts)
        layouts_.erase(layouts_.begin());
    return layouts_.emplace_back(std::move(layout));
}

/// Converts one element of the dtype, and sees where its columns turn out to be.
Operand::Layout Operand::measure(PyArray_Descr* dtype) const {
    Layout layout = {nb::borrow(reinterpret_cast<PyObject*>(dtype)),
                     nb::borrow(PyDataType_NAMES(dtype)),
                     {},
                     {}};
    Py_INCREF(dtype);
    const nb::object element = checked(PyArray_Zeros(0, nullptr, dtype, 0));
    std::vector<Slot> slots(slot_count());
    convert(element.ptr(), {}, slots.data());
    const char* start = PyArray_BYTES(reinterpret_cast<PyArrayObject*>(element.ptr()));
    for (const Slot& slot : slots) {
        layout.fields.push_back(slot.array);
        layout.offsets.push_back(static_cast<char*>(slot.array.data) - start);
    }
    return layout;
}

void Operand::clear(Slot* slots) const {
    for (Slot& slot : std::span(slots, slot_count())) {
        slot.array.data = nullptr;
        slot.array.dtype = KILN_NO_DTYPE;
    }
}

nb::object Operand::adopt(Slot* slots, Adopter adopter) const {
    if (kind_ == Kind::Array)
        return adopter(slots->array);
    if (kind_ == Kind::Scalar)
        return make_scalar(slots->scalar);
    nb::dict columns = new_dict();
    for (const Path& path : paths_)
        insert(columns, path, adopter(slots++->array));
    return columns;
}

void Operand::discard(Slot* slots, void (*free)(void*)) const {
    for (Slot& slot : std::span(slots, is_scalar() ? 0 : slot_count()))
        free(std::exchange(slot.array.data, nullptr));
}

} // namespace kiln::python
