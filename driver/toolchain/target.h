// From what the user asks for, or from this CPU, to a target and its instruction sets.
#pragma once

#include "ir/target.h"

#include <string>
#include <vector>

namespace kiln::driver {

/// The normal form of a triple that Kiln can compile for; the host's if `target` is empty.
std::string resolve_target(const std::string& target);

/// Whether this machine can link and run code for the target.
bool is_host(const std::string& target);

/// The named instruction sets, worst first; all those of the target if none is named.
std::vector<ir::Isa> select_isas(const std::vector<std::string>& names, const std::string& target);

/// The one that a call would pick here, under KILN_ISA. On a CPU that runs none it is the lowest,
/// and the guards say so.
ir::Isa host_isa();

} // namespace kiln::driver
