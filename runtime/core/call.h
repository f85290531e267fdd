// One call of a kernel: its arguments, and what the guards have learnt about them.
#pragma once

#include "kiln/core/context.h"
#include "kiln/core/strided.h"

namespace kiln::rt {

/// The first thing that keeps the fast code from using an array where it lies.
enum class Misfit : u8 { None, Type, ByteOrder, Alignment, Broadcast, Strides };

struct Argument {
    /// Null for a scalar, and for a result that the call allocates.
    const kiln_array* array;
    i64 count;       // of the declared shape
    uintptr_t begin; // the bytes that the array spans
    uintptr_t end;
    u64 scalar; // holds a value of the declared type
    Misfit misfit;
    bool is_pitched;   // it is no misfit, though its rows lie apart
    bool is_loose;     // a field that the code for structs takes at its own stride
    i32 struct_fields; // how many its records have, if they lie as Layout::Structs expects; else 0

    bool spans_meet(const Argument& other) const { return begin < other.end && other.begin < end; }
};

struct Shape {
    i32 rank = 0;
    i64 extents[KILN_MAX_RANK];

    std::span<const i64> span() const { return {extents, static_cast<std::size_t>(rank)}; }
};

inline bool is_array(const Slot& slot) {
    return slot.role >= Role::Input;
}

inline bool is_output_array(const Slot& slot) {
    return slot.role >= Role::Mutable;
}

inline bool is_column(const Slot& slot) {
    return slot.field.first_slot >= 0;
}

/// The arrays live on the stack of invoke(), and start uninitialised.
struct Call {
    Call(Context& its_context, void* const* its_descriptors, Argument* its_arguments,
         i64* its_extents)
        : context(its_context), slots(its_context.kernel.slots), descriptors(its_descriptors),
          arguments(its_arguments), extents(its_extents) {}

    Context& context;
    const List<Slot> slots;
    void* const* descriptors; // as the caller passed them
    Argument* arguments;
    i64* extents;
    const Instance* instance = nullptr;
    Shape batch; // what `...` stands for
    i64 batch_count = 1;
    bool all_are_dense = true; // no argument has a misfit
    bool spans_meet = false;   // those of an output and of another argument

    kiln_dtype dtype(i32 slot) const { return instance->dtypes[slot]; }

    /// Whether fast code for this layout can use the argument where it lies, overlap apart.
    bool fits(i32 slot, Layout layout) const {
        const Argument& argument = arguments[slot];
        return layout == Layout::Structs && is_column(slots[slot])
                   ? argument.struct_fields > 0 || argument.is_loose
                   : argument.misfit == Misfit::None;
    }

    /// The declared shape, with `...` spelled out.
    Shape shape(i32 slot) const {
        Shape result;
        for (i32 axis = 0; slots[slot].batched && axis < batch.rank; ++axis)
            result.extents[result.rank++] = batch.extents[axis];
        for (i32 axis = 0; axis < slots[slot].rank; ++axis)
            result.extents[result.rank++] = extents[slots[slot].shape[axis]];
        return result;
    }

    /// The caller's array, in the declared shape.
    Strided view(i32 slot) const { return broadcast(*arguments[slot].array, shape(slot).span()); }
};

inline bool is_allocated(const Call& call, i32 slot) {
    return call.slots[slot].role == Role::Result && call.arguments[slot].array == nullptr;
}

} // namespace kiln::rt
