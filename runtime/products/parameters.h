// The sizes of tiles and blocks for each instruction set. They never change a bit of a result.
#pragma once

#include "kiln/abi/frame.h"

namespace kiln::rt {

/// The sums that stay in registers: so many rows of so many vectors.
struct TileShape {
    int rows;
    int vectors;
};

/// The block of the right factor that stays in the second-level cache, in elements.
struct BlockShape {
    i64 depth;
    i64 columns;
};

struct TileParameters {
    TileShape tile;
    BlockShape block;
};

template <class T, int VectorBytes>
inline constexpr TileParameters tuned = {};

// clang-format off
// From `make tune` on a Zen 3, and for AVX-512 on a Zen 5.
template <> inline constexpr TileParameters tuned<f32, 32> = {{6, 2}, {512, 128}};
template <> inline constexpr TileParameters tuned<f64, 32> = {{6, 2}, {512, 64}};
template <> inline constexpr TileParameters tuned<f32, 64> = {{6, 4}, {512, 256}};
template <> inline constexpr TileParameters tuned<f64, 64> = {{6, 4}, {512, 128}};

// Not tuned: a tile that GCC keeps in NEON's registers, and half of a cache of 512 KB.
template <> inline constexpr TileParameters tuned<f32, 16> = {{6, 3}, {256, 240}};
template <> inline constexpr TileParameters tuned<f64, 16> = {{6, 3}, {256, 120}};
// clang-format on

} // namespace kiln::rt
