// Cuts views of one shape into two-dimensional tiles that suit the cache.
#pragma once

#include "kiln/core/convert.h"
#include "kiln/core/strided.h"

#include <array>

namespace kiln::rt {

inline constexpr i64 tile_elements = 2048;
inline constexpr i64 tile_bytes = tile_elements * sizeof(f64); // of the widest dtype
inline constexpr int max_tiled_views = 8;

/// What moving an element between views costs one thread, roughly.
inline constexpr f64 nanoseconds_per_element = 0.25;

struct Tile {
    i64 rows;
    i64 columns;
    std::array<Plane, max_tiled_views> planes; // one per view
};

class Tiling {
public:
    /// Columns run along the memory of the first view. The views are not empty.
    explicit Tiling(std::span<const Strided> all);

    i64 count() const { return views_[0].count() * rows_.tiles() * columns_.tiles(); }
    Tile operator[](i64 number) const;

private:
    struct Axis {
        i64 extent = 1;
        i64 tile = 1;
        std::array<i64, max_tiled_views> strides = {};

        i64 tiles() const { return (extent + tile - 1) / tile; }
    };

    std::span<Strided> views() { return {views_.data(), view_count_}; }
    Axis axis_at(i32 axis) const;
    Axis take_axis(i32 axis);
    void follow_first_view();
    i32 transposed_axis() const;

    std::array<Strided, max_tiled_views> views_; // less the two axes below
    std::size_t view_count_;
    Axis rows_;
    Axis columns_;
};

} // namespace kiln::rt
