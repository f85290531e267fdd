// The guards on strides, alignment, byte order and overlap.
#include "kiln/core/guards.h"
#include "kiln/core/memory.h"
#include "kiln/core/overlap.h"
#include "kiln/core/pitches.h"

#include <algorithm>

namespace kiln::rt {
namespace {

/// How an array that is not empty lies around its first element.
struct Footprint {
    i64 below = 0;
    i64 above = 0;
    i64 count = 1;
    i64 stride_bits = 0;
    bool dense = true;
    bool too_large = false;
};

Footprint footprint_of(const kiln_array& array) {
    const i64 size = size_of(array.dtype);
    // The usual array is dense, and the guards on shapes have bounded its size.
    i64 count = 1;
    i32 rest = array.rank;
    while (rest > 0 && array.strides[rest - 1] == count * size)
        count *= array.extents[--rest];
    if (rest == 0)
        return {.above = count * size, .count = count};
    Footprint footprint;
    footprint.above = size;
    for (i32 axis = array.rank; axis-- > 0;) {
        const i64 extent = array.extents[axis];
        const i64 stride = array.strides[axis];
        if (extent == 1)
            continue;
        i64 reach = 0;
        if (__builtin_mul_overflow(stride, extent - 1, &reach) || reach > max_bytes ||
            reach < -max_bytes)
            return {.too_large = true};
        footprint.below += reach < 0 ? reach : 0;
        footprint.above += reach > 0 ? reach : 0;
        footprint.dense &= stride == footprint.count * size;
        footprint.stride_bits |= stride;
        footprint.count *= extent;
    }
    return footprint;
}

Misfit misfit_of(const Call& call, i32 slot, const Footprint& footprint) {
    const Argument& argument = call.arguments[slot];
    const kiln_array& array = *argument.array;
    if (array.dtype != call.dtype(slot))
        return Misfit::Type;
    if (is_swapped(array))
        return Misfit::ByteOrder;
    if (((reinterpret_cast<intptr_t>(array.data) | footprint.stride_bits) &
         (size_of(array.dtype) - 1)) != 0)
        return Misfit::Alignment;
    if (footprint.count != argument.count)
        return Misfit::Broadcast;
    return footprint.dense ? Misfit::None : Misfit::Strides;
}

[[gnu::noinline]] kiln_status check_self_overlap(Call& call, i32 slot) {
    const Strided view = call.view(slot);
    if (!overlaps_itself(view))
        return KILN_OK;
    const auto rank = static_cast<std::size_t>(view.rank);
    return call.context.fail(KILN_ERROR_VALUE, call.slots[slot].name,
                             " is written, so it must not overlap itself, got shape ",
                             std::span(view.extents, rank), " with byte strides ",
                             std::span(view.strides, rank));
}

/// The bodies for several ranks take none.
[[gnu::noinline]] void accept_pitches(Call& call, i32 slot) {
    if (call.context.ranks != nullptr || !find_pitches(call, slot))
        return;
    call.arguments[slot].misfit = Misfit::None;
    call.arguments[slot].is_pitched = true;
    call.context.call_with_pitches = &call;
}

kiln_status locate(Call& call, i32 i) {
    const Slot& slot = call.slots[i];
    Argument& argument = call.arguments[i];
    argument.begin = argument.end = 0;
    argument.misfit = Misfit::None;
    argument.is_pitched = argument.is_loose = false;
    argument.struct_fields = 0;
    if (argument.array == nullptr || argument.count == 0)
        return KILN_OK;
    if ((argument.array->flags & KILN_ON_DEVICE) != 0 && device_of(call.context.kernel) == nullptr)
        return call.context.fail(KILN_ERROR_VALUE, slot.name,
                                 " must be in the CPU's memory, got an array on a GPU");
    const auto address = reinterpret_cast<uintptr_t>(argument.array->data);
    const Footprint footprint = footprint_of(*argument.array);
    if (address == 0 || footprint.too_large)
        return call.context.fail(KILN_ERROR_VALUE, slot.name,
                                 address == 0 ? " has elements but a null data pointer"
                                              : " has strides that leave the address space");
    argument.begin = address + static_cast<uintptr_t>(footprint.below);
    argument.end = address + static_cast<uintptr_t>(footprint.above);
    argument.misfit = misfit_of(call, i, footprint);
    if (argument.misfit == Misfit::Strides && slot.pitched_axes != 0) [[unlikely]]
        accept_pitches(call, i);
    call.all_are_dense &= argument.misfit == Misfit::None;
    // One axis with a stride of an element or more is the usual column, and needs no search.
    const bool is_apart =
        footprint.dense || (argument.array->rank == 1 && argument.misfit == Misfit::Strides &&
                            footprint.stride_bits != 0);
    return is_output_array(slot) && !is_apart ? check_self_overlap(call, i) : KILN_OK;
}

/// Whether a column lies as in an array of structs that starts where its record's first column
/// says.
bool lies_in_structs(const Call& call, i32 slot) {
    const Field& field = call.slots[slot].field;
    const Argument& argument = call.arguments[slot];
    const kiln_array& array = *argument.array;
    if (argument.count == 0)
        return true;
    const auto* first = static_cast<const char*>(call.arguments[field.first_slot].array->data);
    if ((argument.misfit != Misfit::None && argument.misfit != Misfit::Strides) ||
        static_cast<const char*>(array.data) - first !=
            field.offset - call.slots[field.first_slot].field.offset)
        return false;
    const i32 outer_rank = array.rank - field.rank;
    i64 outer_stride = field.struct_size;
    for (i32 axis = array.rank; axis-- > 0;) {
        const i64 expected = axis < outer_rank ? outer_stride : field.strides[axis - outer_rank];
        if (array.extents[axis] != 1 && array.strides[axis] != expected)
            return false;
        outer_stride *= axis < outer_rank ? array.extents[axis] : 1;
    }
    return true;
}

/// Whether a column has the stride of its record's first, whatever that is and however it is
/// aligned.
bool lies_loosely(const Call& call, i32 slot) {
    const Field& field = call.slots[slot].field;
    const Argument& argument = call.arguments[slot];
    const kiln_array& array = *argument.array;
    return argument.misfit != Misfit::Type && argument.misfit != Misfit::ByteOrder &&
           array.rank == field.rank + 1 && call.shape(slot).rank == array.rank &&
           array.extents[0] == call.shape(slot).extents[0] &&
           array.strides[0] == call.arguments[field.first_slot].array->strides[0] &&
           std::equal(field.strides, field.strides + field.rank, array.strides + 1);
}

[[gnu::noinline]] void accept_loose_fields(Call& call, i32 first, i32 end) {
    if (call.context.ranks != nullptr || device_of(call.context.kernel) != nullptr)
        return;
    for (i32 i = first; i < end; ++i)
        if (!lies_loosely(call, i))
            return;
    for (i32 i = first; i < end; ++i)
        call.arguments[i].is_loose = true;
    call.context.call_with_pitches = &call;
}

/// Marks the columns of the record that starts at `first`.
void recognise_structs(Call& call, i32 first) {
    bool in_structs = true;
    i32 end = first;
    for (; end < call.slots.size && call.slots[end].field.first_slot == first; ++end)
        in_structs = in_structs && lies_in_structs(call, end);
    for (i32 i = first; i < end; ++i)
        call.arguments[i].struct_fields = in_structs ? end - first : 0;
    if (!in_structs && call.slots[first].is_loose)
        accept_loose_fields(call, first, end);
}

[[gnu::noinline]] kiln_status check_output_pair(Call& call, i32 a, i32 b) {
    if (!overlap(call.view(a), call.view(b)))
        return KILN_OK;
    return call.context.fail(KILN_ERROR_VALUE, call.slots[a].name, " and ", call.slots[b].name,
                             " are both written, so they must not overlap");
}

kiln_status check_output(Call& call, i32 output) {
    const Argument& argument = call.arguments[output];
    // The fields of the same structs interleave without overlapping.
    const i32 own = argument.struct_fields > 0 ? call.slots[output].field.first_slot : output;
    const i32 skipped = std::max(argument.struct_fields, 1);
    for (i32 i = 0; i < call.slots.size - skipped; ++i) {
        const i32 other = i < own ? i : i + skipped;
        if (!argument.spans_meet(call.arguments[other]))
            continue;
        call.spans_meet = true;
        if (other > output && is_output_array(call.slots[other]))
            if (const kiln_status status = check_output_pair(call, output, other))
                return status;
    }
    return KILN_OK;
}

} // namespace

[[gnu::flatten]] kiln_status check_memory(Call& call) {
    for (i32 i = 0; i < call.slots.size; ++i)
        if (const kiln_status status = locate(call, i))
            return status;
    for (i32 i = 0; i < call.slots.size; ++i)
        if (call.slots[i].field.first_slot == i)
            recognise_structs(call, i);
    for (i32 i = 0; i < call.slots.size; ++i)
        if (is_output_array(call.slots[i]) && call.arguments[i].array != nullptr)
            if (const kiln_status status = check_output(call, i))
                return status;
    return KILN_OK;
}

} // namespace kiln::rt
