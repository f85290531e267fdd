// The tables through which generated code describes its kernels to the guards.
// Generated code includes this, so it must include nothing heavy.
#pragma once

#include "kiln/abi/frame.h"
#include "kiln/abi/scalars.h"

#define KILN_EXPORT extern "C" __attribute__((visibility("default")))

namespace kiln::rt {

/// A view of a constant array.
template <class T>
struct List {
    const T* items = nullptr;
    i32 size = 0;

    constexpr List() = default;
    template <i32 Size>
    constexpr List(const T (&array)[Size]) // NOLINT(google-explicit-constructor)
        : items(array), size(Size) {}

    constexpr const T* begin() const { return items; }
    constexpr const T* end() const { return items + size; }
    constexpr const T& operator[](i64 position) const { return items[position]; }
};

/// Computes one entry of Frame::extents from the arguments or from earlier formulas.
/// The signature's symbols are the first entries, and the values derived from them follow.
struct Formula {
    enum class Kind : u8 {
        Batch,     // the number of elements in `...`
        Axis,      // the extent of slot a along its axis b, not counting `...`
        Parameter, // the value of slot a
        Constant,  // a
        Sum,       // of the entries a and b
        Product,
        Quotient,
    };
    i32 entry;
    const char* text;
    Kind kind;
    i64 a = 0;
    i64 b = 0;
};

/// Where a column lies when its records are stored as structs.
struct Field {
    i32 first_slot = -1; // of its record; negative if the slot is no column of a record parameter
    i64 struct_size = 0;
    i64 offset = 0;
    i32 rank = 0; // the axes within one record
    i64 strides[KILN_MAX_RANK] = {};
};

enum class Role : u8 { Scalar, ScalarResult, Input, Mutable, Result };

/// One argument of kiln_module::invoke.
struct Slot {
    const char* name;
    Role role;
    i32 type_variable = -1;
    bool batched = false;
    /// A bit for each axis whose pitch the fast code asks for, where `...` is one axis. In older
    /// tables, padding that is zero.
    u8 pitched_axes = 0;
    /// A field of records whose stride the CPU's code for structs asks for. Likewise.
    bool is_loose = false;
    i32 rank = 0;                  // without `...`
    i32 shape[KILN_MAX_RANK] = {}; // entries of Frame::extents
    Field field = {};
};

enum class Layout : u8 { Columns, Structs };

struct FastBody {
    kiln_isa isa;
    Layout layout;
    Body body;
};

struct Instance {
    List<kiln_dtype> dtypes = {}; // one per slot
    List<FastBody> fast = {};
    Body reference = nullptr;
    bool fails_after_writing = false;
    /// Its arrays are all just `...`, and its fast bodies treat each element alone and cannot fail.
    bool is_elementwise = false;
};

/// How a kernel runs on several ranks.
struct Sharing {
    const char* refusal = nullptr; // why it cannot, in which case the rest is empty
    List<Instance> instances = {};
    List<i32> slots = {}; // whose leading axis is shared out
    i32 symbol = 0;       // the length of that axis, among Frame::extents
    i32 symbols = 0;      // of the signature
    i64 partial_size = 0; // at least that of any of its jobs
};

struct Device;

struct Kernel {
    const char* name;
    kiln_isa baseline;
    List<Instance> instances;
    List<Slot> slots = {};
    List<Formula> formulas = {};
    i32 type_variables = 0;
    bool broadcasts = true;
    bool is_program = false;
    bool has_sharing = false; // in older tables, padding that is zero

    // Older tables end here, so only the two functions below read these.
    const Device* device = nullptr;
    const Sharing* sharing = nullptr;
};

inline const Sharing* sharing_of(const Kernel& kernel) {
    return kernel.has_sharing ? kernel.sharing : nullptr;
}

/// Null for a kernel that runs on the CPU.
inline const Device* device_of(const Kernel& kernel) {
    return kernel.baseline == KILN_ISA_CUDA ? kernel.device : nullptr;
}

/// Checks the arguments, picks a path and runs it. `call` may be null.
kiln_status invoke(const Kernel& kernel, void* const* arguments, kiln_call* call);

/// The same for a position in a module's kernels, which may be out of range.
kiln_status invoke(List<const Kernel*> kernels, i32 position, void* const* arguments,
                   kiln_call* call);

/// Calls `use` with the arguments of a C function, as kiln_module::invoke takes them.
template <class Use, class... Arguments>
kiln_status with_descriptors(Use use, Arguments... arguments) {
    return [&](Passed<Arguments>&&... passed) {
        void* const descriptors[] = {passed.get()..., nullptr};
        return use(descriptors);
    }(Passed<Arguments>(arguments)...);
}

/// The body of an exported C function, which has one argument per slot.
template <class... Arguments>
kiln_status pass_on(const Kernel& kernel, kiln_call* call, Arguments... arguments) {
    return with_descriptors(
        [&](void* const* descriptors) { return invoke(kernel, descriptors, call); }, arguments...);
}

/// Runs top-level statements as a process's main function, and returns its exit status.
int run_program(const Kernel& program);

} // namespace kiln::rt
