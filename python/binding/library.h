// A loaded shared library of kernels.
#pragma once

#include "kiln/abi/abi.h"
#include "python/binding/api.h"

#include <array>

namespace kiln::python {

/// Stays loaded for good, because results are freed by its code and OpenMP's threads idle in it.
class Library {
public:
    /// `accessor` names the function that gives the module. Throws OSError or ValueError.
    Library(const nb::bytes& path, const char* accessor);

    const kiln_module& module() const { return *module_; }

private:
    const kiln_module* module_;
};

/// The builds of one module, of which all but the first are asked for when an option needs them.
class Builds {
public:
    /// `build_for` takes a kiln_isa, and gives a Library with the same manifest.
    Builds(const Library& first, nb::object build_for);

    const kiln_module& for_isa(kiln_isa isa) {
        return modules_[isa] != nullptr ? *modules_[isa] : build(isa);
    }

private:
    const kiln_module& build(kiln_isa isa);

    std::array<const kiln_module*, KILN_ISA_V4 + 1> modules_ = {};
    nb::object build_for_;
};

} // namespace kiln::python
