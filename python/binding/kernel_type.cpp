// Written against the C API, so that the interpreter enters a kernel straight through vectorcall.
#include "python/binding/kernel_type.h"

#include "python/binding/kernel.h"

#include <structmember.h>

namespace kiln::python {
namespace {

struct KernelObject {
    PyObject head;
    vectorcallfunc vectorcall;
    PyObject* attributes; // __name__, __doc__, __signature__ and __place__
    Kernel* kernel;
};

KernelObject& object_of(PyObject* self) {
    return *reinterpret_cast<KernelObject*>(self);
}

/// Runs `body` for the interpreter, which takes errors as a null result.
template <class Body>
PyObject* guarded(Body body) noexcept {
    try {
        return body().release().ptr();
    } catch (nb::python_error& error) {
        error.restore();
    } catch (const std::bad_alloc&) {
        PyErr_NoMemory();
    } catch (const std::exception& error) {
        PyErr_SetString(PyExc_TypeError, error.what());
    } catch (...) {
        wait_for_exit();
    }
    return nullptr;
}

PyObject* call(PyObject* self, PyObject* const* given, std::size_t count, PyObject* keywords) {
    const auto positional = static_cast<std::size_t>(PyVectorcall_NARGS(count));
    return guarded([&] { return object_of(self).kernel->call(given, positional, keywords); });
}

PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
    return guarded([&] {
        const nb::object description = nb::handle(arguments)[0];
        nb::object self = checked(type->tp_alloc(type, 0));
        object_of(self.ptr()).vectorcall = call;
        object_of(self.ptr()).kernel = new Kernel(description);
        return self;
    });
}

void destroy(PyObject* self) {
    PyTypeObject* type = Py_TYPE(self);
    delete object_of(self).kernel;
    Py_XDECREF(object_of(self).attributes);
    type->tp_free(self);
    Py_DECREF(type);
}

PyObject* represent(PyObject* self) {
    return guarded(
        [&] { return nb::str("<kernel {}>").format(nb::getattr(self, "__qualname__")); });
}

/// Binds nothing. With it, `inspect` and `help` take a kernel for a function.
PyObject* get(PyObject* self, PyObject* /*instance*/, PyObject* /*owner*/) {
    return Py_NewRef(self);
}

PyObject* ask_pickling(const char* function, PyObject* self) {
    return guarded([&] {
        return call_python(nb::module_::import_("kiln._pickling").attr(function), nb::handle(self));
    });
}

/// Of kernels and of plans.
PyMethodDef pickling_methods[] = {
    {"__reduce__", [](PyObject* self, PyObject*) { return ask_pickling("reduce", self); },
     METH_NOARGS, nullptr},
    {"__dask_tokenize__", [](PyObject* self, PyObject*) { return ask_pickling("tokenize", self); },
     METH_NOARGS, nullptr},
    {}};

struct PlanObject {
    PyObject head;
    vectorcallfunc vectorcall;
    PyObject* runner;
    kiln_plan* plan;
    const kiln_plans* functions;
    long long bytes;
};

PlanObject& plan_of(PyObject* self) {
    return *reinterpret_cast<PlanObject*>(self);
}

PyObject* call_plan(PyObject* self, PyObject* const* given, std::size_t count, PyObject* keywords) {
    const auto positional = static_cast<std::size_t>(PyVectorcall_NARGS(count));
    const PlanObject& object = plan_of(self);
    return guarded([&] {
        return object_of(object.runner).kernel->call(given, positional, keywords, object.plan);
    });
}

void destroy_plan(PyObject* self) {
    PyTypeObject* type = Py_TYPE(self);
    plan_of(self).functions->destroy(plan_of(self).plan);
    Py_DECREF(plan_of(self).runner);
    type->tp_free(self);
    Py_DECREF(type);
}

PyObject* represent_plan(PyObject* self) {
    return guarded([&] {
        return nb::str("<plan of {} with {} bytes>")
            .format(nb::getattr(plan_of(self).runner, "__qualname__"), plan_of(self).bytes);
    });
}

/// A property that a plan takes from its runner.
PyGetSetDef forwarded(const char* name) {
    const auto read = [](PyObject* self, void* attribute) {
        return PyObject_GetAttrString(plan_of(self).runner, static_cast<const char*>(attribute));
    };
    return {name, read, nullptr, nullptr, const_cast<char*>(name)};
}

nb::object make_plan_type() {
    static PyMemberDef members[] = {
        {"__vectorcalloffset__", T_PYSSIZET, offsetof(PlanObject, vectorcall), READONLY, nullptr},
        {"nbytes", T_LONGLONG, offsetof(PlanObject, bytes), READONLY,
         "Of the arrays that it keeps."},
        {}};
    static PyGetSetDef properties[] = {
        forwarded("__name__"), forwarded("__signature__"), forwarded("__place__"), {}};
    PyType_Slot slots[] = {
        {Py_tp_doc, const_cast<char*>("A kernel that has been given its fixed arguments.")},
        {Py_tp_members, members},
        {Py_tp_methods, pickling_methods},
        {Py_tp_getset, properties},
        {Py_tp_dealloc, reinterpret_cast<void*>(destroy_plan)},
        {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
        {Py_tp_repr, reinterpret_cast<void*>(represent_plan)},
        {}};
    PyType_Spec spec = {"kiln.Plan", sizeof(PlanObject), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE |
                            Py_TPFLAGS_DISALLOW_INSTANTIATION,
                        slots};
    return checked(PyType_FromSpec(&spec));
}

} // namespace

nb::handle plan_type() {
    static const nb::handle type = make_plan_type().release();
    return type;
}

nb::object adopt_plan(kiln_plan* plan, const kiln_plans& functions, nb::handle runner) {
    auto* object = PyObject_New(PlanObject, reinterpret_cast<PyTypeObject*>(plan_type().ptr()));
    if (object == nullptr) {
        functions.destroy(plan);
        throw nb::python_error();
    }
    *object = {object->head, call_plan,  runner.inc_ref().ptr(),
               plan,         &functions, functions.bytes(plan)};
    return nb::steal(&object->head);
}

nb::bytes save_plan(const Library& library, nb::handle plan) {
    decltype(kiln_plan_save)* save = nullptr;
    library.find(save, "kiln_plan_save");
    const kiln_plan* saved = plan_of(plan.ptr()).plan;
    const int64_t size = save(saved, nullptr);
    if (size < 0)
        fail(PyExc_TypeError,
             "cannot pickle %R, which is on a GPU: pickle the kernel, and prepare it where it runs",
             plan.ptr());
    const nb::object state = checked(PyBytes_FromStringAndSize(nullptr, size));
    save(saved, PyBytes_AS_STRING(state.ptr()));
    return nb::borrow<nb::bytes>(state);
}

nb::object load_plan(const Library& library, nb::handle prepare, const nb::bytes& state) {
    decltype(kiln_plan_load)* load = nullptr;
    library.find(load, "kiln_plan_load");
    kiln_plan* plan = nullptr;
    const kiln_status status = load(state.data(), static_cast<int64_t>(state.size()), &plan);
    if (status == KILN_ERROR_MEMORY)
        throw std::bad_alloc();
    if (status != KILN_OK)
        fail(PyExc_ValueError, "it is damaged");
    return object_of(prepare.ptr()).kernel->adopt(plan);
}

nb::object make_kernel_type() {
    static PyMemberDef members[] = {
        {"__vectorcalloffset__", T_PYSSIZET, offsetof(KernelObject, vectorcall), READONLY, nullptr},
        {"__dictoffset__", T_PYSSIZET, offsetof(KernelObject, attributes), READONLY, nullptr},
        {}};
    PyType_Slot slots[] = {{Py_tp_doc, const_cast<char*>("A compiled kernel.")},
                           {Py_tp_members, members},
                           {Py_tp_methods, pickling_methods},
                           {Py_tp_new, reinterpret_cast<void*>(create)},
                           {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                           {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                           {Py_tp_repr, reinterpret_cast<void*>(represent)},
                           {Py_tp_descr_get, reinterpret_cast<void*>(get)},
                           {}};
    PyType_Spec spec = {"kiln.Kernel", sizeof(KernelObject), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE,
                        slots};
    return checked(PyType_FromSpec(&spec));
}

} // namespace kiln::python
