// Sets the default floating-point environment for a scope.
#pragma once

#include "kiln/abi/frame.h"

namespace kiln::rt {

/// Round to nearest, keep subnormals, trap nothing. <cfenv> would also save the x87 state, which
/// Kiln does not use and which costs more than the rest of a call.
class DefaultFloatEnvironment {
public:
    DefaultFloatEnvironment() : saved_(get()) {
        if ((saved_ & ~status_flags) != default_controls)
            set(default_controls);
    }
    ~DefaultFloatEnvironment() { set(saved_); }
    DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
    DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

private:
#if defined(__x86_64__)
    using Register = u32; // MXCSR
    static constexpr Register default_controls = 0x1f80;
    static constexpr Register status_flags = 0x3f;

    static Register get() {
        Register value = 0;
        asm volatile("stmxcsr %0" : "=m"(value) : : "memory");
        return value;
    }
    static void set(Register value) { asm volatile("ldmxcsr %0" : : "m"(value) : "memory"); }
#elif defined(__aarch64__)
    using Register = u64; // FPCR
    static constexpr Register default_controls = 0;
    static constexpr Register status_flags = 0;

    static Register get() {
        Register value = 0;
        asm volatile("mrs %0, fpcr" : "=r"(value) : : "memory");
        return value;
    }
    static void set(Register value) {
        if (value != get()) // a write drains the pipeline
            asm volatile("msr fpcr, %0" : : "r"(value) : "memory");
    }
#else
#error "Kiln runs on x86-64 and AArch64"
#endif

    Register saved_;
};

} // namespace kiln::rt
