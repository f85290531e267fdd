#include "kiln/core/pieces.h"

#include "kiln/abi/streaming.h"
#include "kiln/core/copy.h"
#include "kiln/core/memory.h"
#include "kiln/core/slots.h"

#include <algorithm>

namespace kiln::rt {
namespace {

constexpr i32 max_slots = 64;

/// Fewer would leave threads idle that the kernel's own loop could use.
constexpr i64 least_elements = 16 * tile_elements;

/// One array argument, and how its tiles reach the body.
struct Operand {
    i32 slot;
    Role role;
    i64 size;
    bool may_stay; // where its tile happens to be contiguous
    TileCopier read;
    TileCopier write;

    bool stays(Plane plane, const Tile& tile) const {
        return may_stay && plane.column_stride == size &&
               (tile.rows == 1 || plane.row_stride == tile.columns * size);
    }
};

class Pieces {
public:
    /// Outputs come first, so that the tiles follow the memory of one.
    Pieces(const Call& call, void* const* slots) : call_(call), slots_(slots) {
        for (const bool takes_outputs : {true, false})
            for (i32 slot = 0; slot < call.slots.size; ++slot)
                if (is_array(call.slots[slot]) &&
                    is_output_array(call.slots[slot]) == takes_outputs)
                    add(slot);
    }

    std::span<const Strided> views() const { return {views_.data(), count_}; }

    void run(Body body, const Tile& tile, char* buffers) const {
        void* slots[max_slots];
        std::copy_n(slots_, call_.slots.size, slots);
        const auto buffer_of = [&](std::size_t i) {
            return Plane{buffers + i * tile_bytes, tile.columns * operands_[i].size,
                         operands_[i].size};
        };
        for (std::size_t i = 0; i < count_; ++i) {
            const Operand& operand = operands_[i];
            const bool stays = operand.stays(tile.planes[i], tile);
            slots[operand.slot] = stays ? tile.planes[i].data : buffer_of(i).data;
            if (!stays && operand.role != Role::Result)
                operand.read(buffer_of(i), tile.planes[i], tile.rows, tile.columns);
        }
        const i64 elements = tile.rows * tile.columns;
        body({&elements, slots, &call_.context});
        for (std::size_t i = 0; i < count_; ++i)
            if (operands_[i].role != Role::Input && !operands_[i].stays(tile.planes[i], tile))
                operands_[i].write(tile.planes[i], buffer_of(i), tile.rows, tile.columns);
    }

private:
    void add(i32 slot) {
        const Argument& argument = call_.arguments[slot];
        const Role role = call_.slots[slot].role;
        const Strided view =
            argument.array != nullptr ? call_.view(slot) : dense_view(call_, slot, slots_[slot]);
        const Strided buffer = {nullptr, call_.dtype(slot), false, 0, {}, {}};
        const i64 size = size_of(buffer.dtype);
        const bool streams =
            role == Role::Result && is_worth_streaming(view.data, view.count() * size);
        const bool is_usable = argument.array == nullptr || argument.misfit == Misfit::None;
        views_[count_] = view;
        operands_[count_++] = {slot,
                               role,
                               size,
                               is_usable && !streams,
                               TileCopier(buffer, view),
                               role != Role::Input ? TileCopier(view, buffer) : TileCopier()};
    }

    const Call& call_;
    void* const* slots_;
    std::array<Strided, max_tiled_views> views_;
    std::array<Operand, max_tiled_views> operands_;
    std::size_t count_ = 0;
};

} // namespace

bool can_run_in_pieces(const Call& call) {
    return call.instance->is_elementwise && call.batch_count >= least_elements &&
           !call.spans_meet && call.slots.size <= max_slots &&
           std::ranges::count_if(call.slots, is_array) <= max_tiled_views;
}

kiln_status run_in_pieces(const Call& call, const FastBody& fast) {
    const i32 threads =
        thread_count(call.context, static_cast<f64>(call.batch_count) * nanoseconds_per_element);
    const i64 bytes_per_thread = std::ranges::count_if(call.slots, is_array) * tile_bytes;
    const Buffer buffers = allocate_buffer(threads * bytes_per_thread);
    if (buffers == nullptr)
        return call.context.fail(KILN_ERROR_MEMORY, "out of memory");
    void* slots[max_slots];
    if (const kiln_status status = fill_slots(call, slots))
        return status;
    const Pieces pieces(call, slots);
    for_each_tile(call.context, Tiling(pieces.views()), threads, [&](i64 thread, const Tile& tile) {
        pieces.run(fast.body, tile, buffers.get() + thread * bytes_per_thread);
    });
    publish_results(call, slots);
    return KILN_OK;
}

} // namespace kiln::rt
