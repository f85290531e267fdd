#include "kiln/core/copy.h"

#include "kiln/abi/streaming.h"
#include "kiln/core/memory.h"

#include <cstdlib>

namespace kiln::rt {

TileCopier::TileCopier(const Strided& to, const Strided& from)
    : convert_(converter(to.dtype, from.dtype, to.swapped != from.swapped)),
      transpose_(transposer(to.dtype)), size_(size_of(to.dtype)),
      is_plain_copy_(to.dtype == from.dtype && to.swapped == from.swapped),
      streams_(is_worth_streaming(to.data, to.count() * size_)) {}

void TileCopier::operator()(Plane to, Plane from, i64 rows, i64 columns) const {
    const i64 row_bytes = columns * size_;
    // Streaming part of a line would cost more than reading it.
    const i64 edges =
        reinterpret_cast<intptr_t>(to.data) | row_bytes | (rows > 1 ? to.row_stride : 0);
    if (!streams_ || to.column_stride != size_ || edges % cache_line != 0)
        return convert(to, from, rows, columns);
    alignas(cache_line) char buffer[tile_bytes];
    if (!is_plain_copy_ || from.column_stride != size_) {
        convert({buffer, row_bytes, size_}, from, rows, columns);
        from = {buffer, row_bytes, size_};
    }
    for (i64 row = 0; row < rows; ++row)
        for (i64 byte = 0; byte < row_bytes; byte += stream_granule)
            stream(to.data + row * to.row_stride + byte, from.data + row * from.row_stride + byte);
}

void TileCopier::convert(Plane to, Plane from, i64 rows, i64 columns) const {
    constexpr i64 short_axis = 16; // too few elements to repay starting a loop
    if (columns < short_axis && rows > columns)
        return convert_(to.transposed(), from.transposed(), columns, rows);
    if (rows < short_axis || to.column_stride != size_ || from.row_stride == 0 ||
        std::abs(from.row_stride) >= std::abs(from.column_stride))
        return convert_(to, from, rows, columns);
    // Both sides are walked along their cache lines, through a buffer if the source needs work.
    alignas(cache_line) char buffer[tile_bytes];
    if (!is_plain_copy_ || from.row_stride != size_) {
        const Plane middle = {buffer, size_, rows * size_};
        convert_(middle.transposed(), from.transposed(), columns, rows);
        from = middle;
    }
    transpose_(to, from, rows, columns);
}

void copy(Context& context, const Strided& to, const Strided& from) {
    if (to.count() == 0)
        return;
    const TileCopier copier(to, from);
    const i32 threads =
        thread_count(context, static_cast<f64>(to.count()) * nanoseconds_per_element);
    for_each_tile(context, Tiling(std::array{to, from}), threads, [&](i64, const Tile& tile) {
        copier(tile.planes[0], tile.planes[1], tile.rows, tile.columns);
    });
}

} // namespace kiln::rt
