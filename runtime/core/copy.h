// Copies between views, whole or one tile at a time.
#pragma once

#include "kiln/core/context.h"
#include "kiln/core/threads.h"
#include "kiln/core/tiling.h"

namespace kiln::rt {

/// The views have one shape and do not overlap. `from` casts safely to `to`, and has the same type
/// if `to` is byte-swapped.
void copy(Context& context, const Strided& to, const Strided& from);

/// Moves tiles between views of the same types, and size, as these two.
class TileCopier {
public:
    TileCopier() = default;
    TileCopier(const Strided& to, const Strided& from);

    void operator()(Plane to, Plane from, i64 rows, i64 columns) const;

private:
    void convert(Plane to, Plane from, i64 rows, i64 columns) const;

    Converter convert_ = nullptr;
    Converter transpose_ = nullptr;
    i64 size_ = 0; // of an element of `to`
    bool is_plain_copy_ = false;
    bool streams_ = false;
};

/// Calls visit(thread, tile) on every tile, and gives each thread a run of them.
template <class Visit>
void for_each_tile(Context& context, const Tiling& tiling, i32 threads, const Visit& visit) {
    const i64 tiles = tiling.count();
    run_tasks(context, threads, [&](i64 thread) {
        const i64 end = tiles * (thread + 1) / threads;
        for (i64 number = tiles * thread / threads; number < end; ++number)
            visit(thread, tiling[number]);
    });
}

} // namespace kiln::rt
