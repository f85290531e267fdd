// Runs the tiles of a pair job as a wavefront. Threads claim bands of rows in order, and each
// follows the band above it along the columns. A thread waits only for one that has already
// started, so any executor and any number of threads make progress.
#include "kiln/abi/pairs.h"
#include "kiln/core/memory.h"
#include "kiln/core/threads.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <sched.h>

namespace kiln::rt {
namespace {

constexpr i32 max_workers = 63;

/// Waiting between tiles takes more than waking the threads does.
constexpr f64 waiting_penalty = 4;

void relax_cpu() {
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    asm volatile("yield");
#endif
}

class Wavefront {
public:
    Wavefront(const PairJob& job, i32 workers) : job_(job), slots_(workers + 1) {
        // Narrow tiles let bands overlap; wide ones repay filling and draining the lanes.
        const auto share = static_cast<u64>(job.count / (4 * i64{workers}));
        width_ = std::clamp<i64>(static_cast<i64>(std::bit_floor(share)), 128, 512);
        height_ = std::max<i64>(width_ / 8, 32);
    }

    void work() {
        for (i64 band = next_band_++; band * height_ < job_.count; band = next_band_++) {
            const i64 row = band * height_;
            for (i64 column = row; column < job_.count;) {
                const i64 end = std::min((column / width_ + 1) * width_, job_.count);
                if (band > 0)
                    wait_for(band - 1, end);
                job_.run(job_.closure, row, std::min(row + height_, job_.count), column, end);
                progress(band).store(stamp(band, end), std::memory_order_release);
                column = end;
            }
        }
    }

private:
    struct alignas(cache_line) Counter {
        std::atomic<i64> value = 0;
    };

    // Bands finish in order, so a few counters serve them all in turn, and only ever grow.
    std::atomic<i64>& progress(i64 band) { return progress_[band % slots_].value; }
    i64 stamp(i64 band, i64 column) const { return band * job_.count + column; }

    void wait_for(i64 band, i64 column) {
        constexpr int patience = 2000;
        for (int spins = 0; progress(band).load(std::memory_order_acquire) < stamp(band, column);) {
            if (++spins < patience)
                relax_cpu();
            else
                sched_yield();
        }
    }

    const PairJob job_;
    i64 slots_;
    i64 width_ = 0;
    i64 height_ = 0;
    alignas(cache_line) std::atomic<i64> next_band_ = 0;
    Counter progress_[max_workers + 1];
};

} // namespace

void run_pairs(const Frame& frame, const PairJob& job) {
    const i32 workers =
        std::min(thread_count(*frame.context, job.nanoseconds / waiting_penalty), max_workers);
    if (workers == 1)
        return job.run(job.closure, 0, job.count, 0, job.count);
    Wavefront wavefront(job, workers);
    run_tasks(*frame.context, workers, [&](i64) { wavefront.work(); });
}

} // namespace kiln::rt
