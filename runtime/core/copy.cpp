// Cuts a copy into two-dimensional tiles that suit the cache, and shares them among threads.
#include "kiln/core/copy.h"

#include "kiln/abi/streaming.h"
#include "kiln/core/convert.h"
#include "kiln/core/memory.h"
#include "kiln/core/threads.h"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace kiln::rt {
namespace {

constexpr i64 tile_elements = 2048;
constexpr i64 transposed_columns = 32;
constexpr i64 short_axis = 16; // too few elements to repay starting a loop
constexpr f64 nanoseconds_per_element = 0.25;

class Copy {
public:
    Copy(const Strided& to, const Strided& from)
        : views_{to, from}, convert_(converter(to.dtype, from.dtype, to.swapped != from.swapped)),
          move_(converter(to.dtype, to.dtype, false)) {
        const i64 size = size_of(to.dtype);
        const bool is_large = is_worth_streaming(to.data, to.count() * size);
        follow_destination();
        collapse(views_);
        columns_ = take_axis(views_[0].rank - 1);
        rows_ = views_[0].rank > 0 ? take_axis(row_axis()) : Axis{};
        transposes_ = rows_.extent > 1 && rows_.from_stride != 0 &&
                      std::abs(rows_.from_stride) < std::abs(columns_.from_stride);
        streams_ = is_large && columns_.to_stride == size;
        const i64 shortest_side = std::min(rows_.extent, tile_elements / transposed_columns);
        columns_.tile =
            std::min(columns_.extent, tile_elements / (transposes_ ? shortest_side : 1));
        rows_.tile = std::min(rows_.extent, tile_elements / columns_.tile);
    }

    i64 tile_count() const { return views_[0].count() * rows_.tiles() * columns_.tiles(); }

    void run_tile(i64 tile) const {
        Plane to = {views_[0].data, rows_.to_stride, columns_.to_stride};
        Plane from = {views_[1].data, rows_.from_stride, columns_.from_stride};
        const auto advance = [&](const Axis& axis) {
            const i64 first = tile % axis.tiles() * axis.tile;
            tile /= axis.tiles();
            to.data += first * axis.to_stride;
            from.data += first * axis.from_stride;
            return std::min(axis.tile, axis.extent - first);
        };
        const i64 columns = advance(columns_);
        const i64 rows = advance(rows_);
        for (i32 axis = views_[0].rank; axis-- > 0;)
            advance(axis_at(axis));

        const i64 size = size_of(views_[0].dtype);
        const i64 row_bytes = columns * size;
        // Streaming part of a line would cost more than reading it.
        if (!streams_ ||
            (reinterpret_cast<intptr_t>(to.data) | row_bytes | (rows > 1 ? to.row_stride : 0)) %
                    cache_line !=
                0)
            return convert_tile(to, from, rows, columns);
        alignas(cache_line) char buffer[tile_elements * sizeof(f64)];
        convert_tile({buffer, row_bytes, size}, from, rows, columns);
        for (i64 row = 0; row < rows; ++row)
            for (i64 byte = 0; byte < row_bytes; byte += stream_granule)
                stream(to.data + row * to.row_stride + byte, buffer + row * row_bytes + byte);
    }

private:
    struct Axis {
        i64 extent = 1;
        i64 to_stride = 0;
        i64 from_stride = 0;
        i64 tile = 1;

        i64 tiles() const { return (extent + tile - 1) / tile; }
    };

    Axis axis_at(i32 axis) const {
        return {views_[0].extents[axis], views_[0].strides[axis], views_[1].strides[axis]};
    }

    Axis take_axis(i32 axis) {
        const Axis taken = axis_at(axis);
        for (Strided& view : views_)
            view.erase_axis(axis);
        return taken;
    }

    /// Orders the axes as the destination lies in memory.
    void follow_destination() {
        const i64* strides = views_[0].strides;
        for (i32 sorted = 1; sorted < views_[0].rank; ++sorted) {
            for (i32 i = sorted; i > 0 && std::abs(strides[i - 1]) < std::abs(strides[i]); --i) {
                for (Strided& view : views_) {
                    std::swap(view.extents[i - 1], view.extents[i]);
                    std::swap(view.strides[i - 1], view.strides[i]);
                }
            }
        }
    }

    /// The axis along which the source is densest, unless that is the columns; else the last.
    i32 row_axis() const {
        i32 best = views_[1].rank - 1;
        i64 least = std::abs(columns_.from_stride);
        for (i32 axis = 0; axis < views_[1].rank; ++axis) {
            const i64 stride = std::abs(views_[1].strides[axis]);
            if (stride != 0 && stride < least) {
                best = axis;
                least = stride;
            }
        }
        return best;
    }

    void convert_tile(Plane to, Plane from, i64 rows, i64 columns) const {
        if (columns < short_axis && rows > columns)
            convert_(to.transposed(), from.transposed(), columns, rows);
        else if (transposes_ && rows >= short_axis)
            transpose(to, from, rows, columns);
        else
            convert_(to, from, rows, columns);
    }

    /// Goes through a buffer, so that both sides are walked along their cache lines.
    void transpose(Plane to, Plane from, i64 rows, i64 columns) const {
        alignas(cache_line) char buffer[tile_elements * sizeof(f64)];
        const i64 size = size_of(views_[0].dtype);
        const Plane middle = {buffer, size, rows * size};
        convert_(middle.transposed(), from.transposed(), columns, rows);
        move_(to, middle, rows, columns);
    }

    std::array<Strided, 2> views_; // destination and source, less the two axes below
    Axis rows_;
    Axis columns_;
    bool transposes_ = false;
    bool streams_ = false;
    Converter convert_;
    Converter move_;
};

} // namespace

void copy(Context& context, const Strided& to, const Strided& from) {
    const i64 count = to.count();
    if (count == 0)
        return;
    const Copy plan(to, from);
    const i64 tiles = plan.tile_count();
    const i32 threads = thread_count(context, static_cast<f64>(count) * nanoseconds_per_element);
    run_tasks(context, threads, [&](i64 thread) {
        const i64 end = tiles * (thread + 1) / threads;
        for (i64 tile = tiles * thread / threads; tile < end; ++tile)
            plan.run_tile(tile);
    });
}

} // namespace kiln::rt
