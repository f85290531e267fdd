// Runs several steps of a stencil on rows while they are in cache.
//
// Each thread takes a band of rows through a round of steps. What it can compute alone narrows by
// the radius at each step, and it sweeps that trapezoid as a slanted front. The triangles between
// the bands are filled in afterwards, so threads meet twice a round and nothing is computed twice.
#include "kiln/abi/stencils.h"

#include "kiln/core/threads.h"

#include <algorithm>

namespace kiln::rt {
namespace {

/// The front should stay within the second level of cache.
constexpr i64 front_bytes = i64{384} << 10;
/// Where that holds too few steps to matter, it takes a thread's part of the third.
constexpr i64 wide_front_bytes = i64{6} << 20;
constexpr i64 fewest_steps = 12;
/// Of the rows of one call, which repay its overhead.
constexpr i64 call_bytes = i64{32} << 10;
constexpr i64 most_times_per_round = 64;

struct Round {
    const Stencil& stencil;
    const void* closure;
    StencilStep code;
    i64 bands;
    i64 time;  // of its first step
    i64 stage; // likewise
    i64 steps;

    i64 border(i64 band) const { return stencil.rows * band / bands; }

    void run(i64 step, i64 first, i64 end) const {
        if (first < end)
            code(closure, time + (stage + step) / stencil.stages, (stage + step) % stencil.stages,
                 first, end - first);
    }

    void sweep_band(i64 band) const {
        const i64 stride = std::max<i64>(call_bytes / stencil.row_bytes, 1);
        const i64 top = border(band);
        const i64 bottom = border(band + 1);
        const bool fits = steps == 1 || (bottom - top) * stencil.row_bytes <= front_bytes;
        const i64 end = bottom + (steps - 1) * stencil.radius;
        for (i64 front = top, next = 0; front < end; front = next) {
            next = fits ? end : front + stride;
            for (i64 step = 0; step < steps; ++step) {
                const i64 lag = step * stencil.radius;
                run(step, std::max(front - lag, band > 0 ? top + lag : top),
                    std::min(next - lag, band + 1 < bands ? bottom - lag : bottom));
            }
        }
    }

    void fill_above(i64 band) const {
        for (i64 step = 1; step < steps && band > 0; ++step)
            run(step, border(band) - step * stencil.radius, border(band) + step * stencil.radius);
    }
};

i64 steps_per_round(const Stencil& stencil, i64 bands) {
    const i64 cached_rows =
        std::max(front_bytes / stencil.row_bytes,
                 std::min(wide_front_bytes / stencil.row_bytes, fewest_steps * stencil.radius));
    const i64 band_rows = stencil.rows / bands;
    // The triangles of two borders must not meet.
    const i64 rows = bands > 1 ? std::min(cached_rows, band_rows / 2) : cached_rows;
    return std::clamp<i64>(rows / stencil.radius, 1, most_times_per_round);
}

} // namespace

void run_stencil(const Frame& frame, const Stencil& stencil, const void* closure,
                 StencilStep step) {
    if (stencil.begin >= stencil.end || stencil.rows == 0 || stencil.row_bytes == 0)
        return;
    const f64 times = static_cast<f64>(stencil.end) - static_cast<f64>(stencil.begin);
    const f64 together = std::min(times, static_cast<f64>(steps_per_round(stencil, 2)));
    const auto bands = static_cast<i32>(std::min<i64>(
        thread_count(*frame.context, stencil.nanoseconds * together / 2), stencil.rows));
    const i64 most = steps_per_round(stencil, bands);
    Round round{stencil, closure, step, bands, stencil.begin, 0, 0};
    while (round.time < stencil.end) {
        const u64 times_left = static_cast<u64>(stencil.end) - static_cast<u64>(round.time);
        const auto times_due =
            static_cast<i64>(std::min<u64>(times_left, most_times_per_round + 1));
        round.steps = std::min(most, times_due * stencil.stages - round.stage);
        run_tasks(*frame.context, bands, [round](i64 band) { round.sweep_band(band); });
        if (bands > 1 && round.steps > 1)
            run_tasks(*frame.context, bands, [round](i64 band) { round.fill_above(band); });
        round.time += (round.stage + round.steps) / stencil.stages;
        round.stage = (round.stage + round.steps) % stencil.stages;
    }
}

} // namespace kiln::rt
