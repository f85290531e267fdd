#include "driver/toolchain/jit.h"

#include "driver/toolchain/clang.h"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>

#include <stdexcept>

namespace kiln::driver {
namespace {

void check(llvm::Error error) {
    if (error)
        throw std::logic_error("the generated code does not load: " + toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> value) {
    check(value.takeError());
    return std::move(*value);
}

} // namespace

LoadedModule::LoadedModule(const std::vector<std::string>& cpp_parts) {
    const std::vector<std::string> objects = compile_parts(cpp_parts, "module.cpp");
    // Generated code has no static constructors, and the default platform would compile helpers
    // to run them.
    jit_ = checked(
        llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create());
    for (const std::string& object : objects)
        check(jit_->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)));
    module_ = checked(jit_->lookup("kiln_get_module")).toPtr<const kiln_module*()>()();
}

LoadedModule::~LoadedModule() = default;

} // namespace kiln::driver
