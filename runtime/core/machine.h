// What the CPU and the operating system offer this process.
#pragma once

#include "kiln/abi/frame.h"

namespace kiln::rt {

/// The best instruction set of this CPU, or KILN_ISA_DEFAULT if it has none of Kiln's.
kiln_isa detect_isa();

/// The CPUs in the calling thread's affinity mask, within the cgroup's quota.
i32 available_cpus();

/// How many more threads can run at once, up to `most`. It finds out by starting them.
i32 spare_threads(i32 most);

/// The bytes that can be allocated without swapping or passing a cgroup limit; 0 if unknown.
/// The figure is up to a second old.
i64 available_memory();

/// Whether this process came from fork without exec.
bool is_forked_child();

} // namespace kiln::rt
