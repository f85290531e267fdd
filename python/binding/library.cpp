// Opens a library and finds its module.
#include "python/binding/library.h"

#include <dlfcn.h>

namespace kiln::python {

Library::Library(const nb::bytes& path, const char* accessor)
    : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr)
        fail(PyExc_OSError, "%s", dlerror());
    module_ = table<kiln_module>(accessor);
    if (module_->abi_version != KILN_ABI_VERSION)
        fail(PyExc_ValueError, "it was built for ABI version %d, and this Kiln has version %d",
             module_->abi_version, KILN_ABI_VERSION);
}

const kiln_plans& Library::plans(const char* accessor) const {
    return *table<kiln_plans>(accessor);
}

void* Library::symbol(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr)
        fail(PyExc_ValueError, "it has no such Kiln module: the symbol %s is missing", name);
    return address;
}

Builds::Builds(const Library& first, nb::object build_for, nb::object plans_accessor)
    : build_for_(std::move(build_for)), plans_accessor_(std::move(plans_accessor)) {
    builds_[KILN_ISA_DEFAULT] = build_in(first);
}

const Build& Builds::build(kiln_isa isa) {
    const nb::object library = call_python(build_for_, static_cast<int>(isa));
    return builds_[isa] = build_in(nb::cast<const Library&>(library));
}

Build Builds::build_in(const Library& library) const {
    if (plans_accessor_.is_none())
        return {&library.module()};
    const nb::object name = checked(PyUnicode_AsUTF8String(plans_accessor_.ptr()));
    return {&library.module(), &library.plans(PyBytes_AS_STRING(name.ptr()))};
}

} // namespace kiln::python
