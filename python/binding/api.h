// nanobind, and NumPy's C API, whose function table belongs to a translation unit: the
// extension is built as one.
#pragma once

#include <nanobind/nanobind.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <unistd.h>
#include <utility>

namespace kiln::python {

namespace nb = nanobind;

/// Owns a new reference from the C API, or throws the error that came instead.
inline nb::object checked(PyObject* object) {
    if (object == nullptr)
        throw nb::python_error();
    return nb::steal(object);
}

/// nanobind's own constructors leave a null pointer if there is no memory.
inline nb::list new_list() {
    return nb::steal<nb::list>(checked(PyList_New(0)).release());
}

inline nb::dict new_dict() {
    return nb::steal<nb::dict>(checked(PyDict_New()).release());
}

/// Throws a Python exception, with a format as for PyErr_Format.
template <class... Values>
[[noreturn, gnu::cold]] void fail(PyObject* type, const char* format, Values... values) {
    PyErr_Format(type, format, values...);
    throw nb::python_error();
}

/// Python before 3.14 unwinds a daemon thread that asks for the GIL during exit. That would run
/// destructors without the GIL and then abort, so a handler calls this, as later versions do.
[[noreturn]] inline void wait_for_exit() {
    for (;;)
        pause();
}

/// For a call of the C API that may ask for the GIL. It stops that unwinding before any destructor.
template <class Call>
auto unless_exiting(Call call) noexcept {
    try {
        return call();
    } catch (...) {
        wait_for_exit();
    }
}

/// Python code hands the GIL over and asks for it again at any time, so this is how to call it.
template <class... Arguments>
nb::object call_python(nb::handle function, Arguments&&... arguments) {
    const nb::tuple packed = nb::make_tuple(std::forward<Arguments>(arguments)...);
    return checked(
        unless_exiting([&] { return PyObject_CallObject(function.ptr(), packed.ptr()); }));
}

template <class Invoke>
auto without_gil(Invoke invoke) {
    PyThreadState* thread = PyEval_SaveThread();
    const auto result = invoke();
    unless_exiting([&] { PyEval_RestoreThread(thread); });
    return result;
}

} // namespace kiln::python
