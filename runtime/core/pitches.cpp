#include "kiln/core/pitches.h"

namespace kiln::rt {

std::optional<Shape> find_pitches(const Call& call, i32 slot) {
    const Strided view = call.view(slot);
    const Slot& declared = call.slots[slot];
    const i32 merged = declared.batched ? call.batch.rank - 1 : 0;
    Shape pitches;
    i64 step = size_of(view.dtype); // in bytes, along the axis at hand
    for (i32 axis = view.rank; axis-- > 0;) {
        if (view.extents[axis] != 1 && view.strides[axis] != step)
            return std::nullopt;
        // The stride of an axis of one element says nothing.
        i32 outer = axis - 1;
        while (outer >= 0 && view.extents[outer] == 1)
            --outer;
        const i32 own = axis - merged;
        const bool is_free = own > 0 && (declared.pitched_axes >> own & 1) != 0;
        const i64 pitch =
            is_free && outer >= 0 && step != 0 ? view.strides[outer] / step : view.extents[axis];
        if (own > 0)
            pitches.extents[own] = pitch;
        if (__builtin_mul_overflow(step, pitch, &step))
            return std::nullopt;
    }
    return pitches;
}

i64 pitch_of(const Frame& frame, i32 slot, i32 axis, i64 extent) {
    const Call* call = frame.context->call_with_pitches;
    const std::optional<Shape> pitches = call != nullptr && call->arguments[slot].is_pitched
                                             ? find_pitches(*call, slot)
                                             : std::nullopt;
    return pitches ? pitches->extents[axis] : extent;
}

i64 field_stride(const Frame& frame, i32 slot, i64 usual) {
    const Call* call = frame.context->call_with_pitches;
    if (call == nullptr || !call->arguments[slot].is_loose)
        return usual;
    const kiln_array& given = *call->arguments[slot].array;
    const bool is_copy = frame.slots[slot] != given.data;
    return is_copy ? usual : given.strides[0];
}

} // namespace kiln::rt
