#include "kiln/core/tiling.h"

#include <algorithm>
#include <cstdlib>

namespace kiln::rt {

Tiling::Tiling(std::span<const Strided> all) : view_count_(all.size()) {
    constexpr i64 transposed_rows = 64;
    std::ranges::copy(all, views_.begin());
    follow_first_view();
    collapse(views());
    columns_ = take_axis(views_[0].rank - 1);
    const i32 transposed = transposed_axis();
    if (views_[0].rank > 0)
        rows_ = take_axis(transposed >= 0 ? transposed : views_[0].rank - 1);
    const i64 fewest_rows = transposed >= 0 ? std::min(rows_.extent, transposed_rows) : 1;
    columns_.tile = std::min(columns_.extent, tile_elements / fewest_rows);
    rows_.tile = std::min(rows_.extent, tile_elements / columns_.tile);
}

Tile Tiling::operator[](i64 number) const {
    Tile tile; // only the planes in use are set
    for (std::size_t v = 0; v < view_count_; ++v)
        tile.planes[v] = {views_[v].data, rows_.strides[v], columns_.strides[v]};
    const auto advance = [&](const Axis& axis) {
        const i64 first = number % axis.tiles() * axis.tile;
        number /= axis.tiles();
        for (std::size_t v = 0; v < view_count_; ++v)
            tile.planes[v].data += first * axis.strides[v];
        return std::min(axis.tile, axis.extent - first);
    };
    tile.columns = advance(columns_);
    tile.rows = advance(rows_);
    for (i32 axis = views_[0].rank; axis-- > 0;)
        advance(axis_at(axis));
    return tile;
}

Tiling::Axis Tiling::axis_at(i32 axis) const {
    Axis result = {.extent = views_[0].extents[axis]};
    for (std::size_t v = 0; v < view_count_; ++v)
        result.strides[v] = views_[v].strides[axis];
    return result;
}

Tiling::Axis Tiling::take_axis(i32 axis) {
    const Axis taken = axis_at(axis);
    for (Strided& view : views())
        view.erase_axis(axis);
    return taken;
}

void Tiling::follow_first_view() {
    const i64* strides = views_[0].strides;
    for (i32 sorted = 1; sorted < views_[0].rank; ++sorted) {
        for (i32 i = sorted; i > 0 && std::abs(strides[i - 1]) < std::abs(strides[i]); --i) {
            for (Strided& view : views()) {
                std::swap(view.extents[i - 1], view.extents[i]);
                std::swap(view.strides[i - 1], view.strides[i]);
            }
        }
    }
}

/// The axis along which some view is denser than along the columns, or -1.
i32 Tiling::transposed_axis() const {
    i32 best = -1;
    for (std::size_t v = 0; v < view_count_ && best < 0; ++v) {
        i64 least = std::abs(columns_.strides[v]);
        for (i32 axis = 0; axis < views_[v].rank; ++axis) {
            const i64 stride = std::abs(views_[v].strides[axis]);
            if (stride != 0 && stride < least) {
                best = axis;
                least = stride;
            }
        }
    }
    return best;
}

} // namespace kiln::rt
