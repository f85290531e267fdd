// A call of a kernel from the command line, which `kiln run` and `kiln bench` share.
#pragma once

#include "driver/commands/commands.h"
#include "driver/toolchain/jit.h"
#include "driver/values/value.h"

namespace kiln::driver {

/// Such as "its kernels are a, b".
std::string kernel_list(const ir::ModuleInterface& module);

/// The one that --kernel names, or that a .uir file is.
std::optional<std::size_t> named_kernel(const CallOptions& options, const Compilation& compilation);

/// The VALUE of each parameter, in the order of the signature; empty for a slot that is left out.
std::vector<std::string> match_arguments(const CallOptions& options, const Compilation& compilation,
                                         std::size_t index);

std::vector<Value> read_arguments(const Compilation& compilation, std::size_t index,
                                  const std::vector<std::string>& texts);

/// A kernel that is compiled for these arguments, with the paths that `dispatch` can reach.
class KernelCall {
public:
    KernelCall(const Compilation& compilation, std::size_t index, std::vector<Value> arguments,
               kiln_dispatch dispatch);

    /// The first call allocates the results, and later ones write into them. They are never freed,
    /// as the process is about to end.
    void invoke(kiln_call& record);

    /// The arguments, and then the results.
    const std::vector<Value>& values() const { return values_; }

private:
    LoadedModule module_;
    std::vector<Value> values_;
    std::vector<void*> slots_; // point into those
};

} // namespace kiln::driver
