// A host's own struct, with members that kernels do not see.
#pragma once

#include <array>

namespace host {

struct Place {
    double x;
    double mass;
};

struct Atom {
    const char* name;
    std::array<float, 3> pos;
    Place at;
};

} // namespace host
