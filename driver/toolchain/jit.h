// Loads a generated module into this process.
#pragma once

#include "kiln/abi/abi.h"

#include <memory>
#include <string>
#include <vector>

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace kiln::driver {

/// The runtime that the module calls is the one in this executable, which must export it.
class LoadedModule {
public:
    explicit LoadedModule(const std::vector<std::string>& cpp_parts);
    ~LoadedModule();

    const kiln_module* operator->() const { return module_; }

private:
    std::unique_ptr<llvm::orc::LLJIT> jit_;
    const kiln_module* module_ = nullptr;
};

} // namespace kiln::driver
