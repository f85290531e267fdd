// Opens a library and finds its module.
#include "python/binding/library.h"

#include <dlfcn.h>

namespace kiln::python {

Library::Library(const nb::bytes& path, const char* accessor) {
    void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr)
        fail(PyExc_OSError, "%s", dlerror());
    const auto get_module = reinterpret_cast<const kiln_module* (*)()>(dlsym(handle, accessor));
    if (get_module == nullptr)
        fail(PyExc_ValueError, "it has no such Kiln module: the symbol %s is missing", accessor);
    module_ = get_module();
    if (module_->abi_version != KILN_ABI_VERSION)
        fail(PyExc_ValueError, "it was built for ABI version %d, and this Kiln has version %d",
             module_->abi_version, KILN_ABI_VERSION);
}

Builds::Builds(const Library& first, nb::object build_for) : build_for_(std::move(build_for)) {
    modules_[KILN_ISA_DEFAULT] = &first.module();
}

const kiln_module& Builds::build(kiln_isa isa) {
    const nb::object library = build_for_(static_cast<int>(isa));
    modules_[isa] = &nb::cast<const Library&>(library).module();
    return *modules_[isa];
}

} // namespace kiln::python
