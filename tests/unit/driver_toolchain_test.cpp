// Clang in process, on small sources that stand in for generated ones.
#include "driver/toolchain/clang.h"
#include "driver/toolchain/jit.h"

#include <doctest/doctest.h>

#include <stdexcept>

namespace kiln::driver {
namespace {

bool contains(const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
}

TEST_CASE("a loaded module calls the runtime of this process") {
    const LoadedModule module({R"(
        #include "kiln/abi/abi.h"
        static kiln_status invoke(int32_t kernel, void* const* arguments, kiln_call*) {
            static_cast<kiln_scalar*>(arguments[0])->value.i += kernel;
            return KILN_OK;
        }
        extern "C" [[gnu::weak]] const kiln_module* kiln_get_module() {
            static const kiln_module module = {KILN_ABI_VERSION, "{}", invoke, kiln_free};
            return &module;
        })"});
    kiln_scalar number = {KILN_I64, 0, {40}};
    void* arguments[] = {&number};
    CHECK(module->invoke(2, arguments, nullptr) == KILN_OK);
    CHECK(number.value.i == 42);
    CHECK((module->free == &kiln_free));
}

TEST_CASE("Clang neither contracts, nor vectorises, nor sets errno") {
    const std::string source = R"(
        extern "C" void f(double* __restrict y, const double* x) {
            for (int i = 0; i < 1024; ++i)
                y[i] = __builtin_sqrt(x[i] * x[i] + y[i]);
        })";
    for (const char* target : {"x86_64-linux-gnu", "aarch64-linux-gnu"}) {
        const std::string ir = compile_cpp(source, "f.cpp", Artifact::LlvmIr, target);
        CHECK(contains(ir, "fmul double"));
        CHECK(contains(ir, "@llvm.sqrt.f64"));
        CHECK(!contains(ir, "fmuladd"));
        CHECK(!contains(ir, "contract"));
        CHECK(!contains(ir, "x double>"));
    }
    CHECK(contains(compile_cpp(source, "f.cpp", Artifact::Assembly, "aarch64-linux-gnu"), "fsqrt"));
}

TEST_CASE("generated code that does not compile is a bug, and sees no system header") {
    std::string message;
    try {
        compile_cpp("#include <stdio.h>\n", "f.cpp", Artifact::Object);
    } catch (const std::logic_error& error) {
        message = error.what();
    }
    CHECK(contains(message, "'stdio.h' file not found"));
}

} // namespace
} // namespace kiln::driver
