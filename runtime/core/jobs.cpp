// Shares the subtrees of a job among threads, and combines their results in tree order.
#include "kiln/core/memory.h"
#include "kiln/core/threads.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>

namespace kiln::rt {
namespace {

constexpr i64 max_stack_bytes = i64{128} << 10;

struct Subtree {
    i64 first;
    i64 count;
};

/// Each thread is due an equal, contiguous share of the elements. Only a subtree that straddles the
/// border between two shares is split, so a thread gets a few large subtrees.
class Partition {
public:
    Partition(const Job& job, bool has_rows, i32 threads)
        : job_(job), has_rows_(has_rows), share_((job.count + threads - 1) / threads),
          tolerance_(share_ / 32) {}

    i64 owner(Subtree subtree) const { return (subtree.first + subtree.count / 2) / share_; }

    /// Calls leaf(subtree, position) from left to right, and join(left, right) with the first
    /// positions of each two siblings once both are complete. Returns the number of leaves.
    template <class Leaf, class Join>
    i64 walk(const Leaf& leaf, const Join& join) const {
        return walk({0, job_.count}, 0, leaf, join);
    }

    template <class Leaf>
    i64 walk(const Leaf& leaf) const {
        return walk(leaf, [](i64, i64) {});
    }

private:
    template <class Leaf, class Join>
    i64 walk(Subtree subtree, i64 position, const Leaf& leaf, const Join& join) const {
        const i64 left = straddles(subtree) ? left_of(subtree) : 0;
        if (left == 0) {
            leaf(subtree, position);
            return position + 1;
        }
        const i64 middle = walk({subtree.first, left}, position, leaf, join);
        const i64 end = walk({subtree.first + left, subtree.count - left}, middle, leaf, join);
        join(position, middle);
        return end;
    }

    i64 left_of(Subtree subtree) const {
        return job_.order == Order::Any && has_rows_ ? subtree.count / 2
                                                     : left_subtree(job_.order, subtree.count);
    }

    bool straddles(Subtree subtree) const {
        const i64 next_border = ((subtree.first + tolerance_) / share_ + 1) * share_;
        return next_border < subtree.first + subtree.count - tolerance_;
    }

    const Job& job_;
    bool has_rows_;
    i64 share_;
    i64 tolerance_;
};

/// False if the job does not split, or there is no room for its partial results.
bool run_in_parallel(Context& context, const Job& job, bool has_rows, i32 threads, void* result) {
    const Partition partition(job, has_rows, threads);
    const i64 leaves = partition.walk([](Subtree, i64) {});
    if (leaves == 1)
        return false;

    const i64 stride = round_up(job.partial_size, cache_line);
    const i64 bytes = leaves * (stride + static_cast<i64>(sizeof(Subtree)));
    const Buffer overflow = bytes > max_stack_bytes ? allocate_buffer(bytes) : nullptr;
    void* stack = __builtin_alloca_with_align(bytes > max_stack_bytes ? 1 : bytes, 8 * cache_line);
    char* partials = bytes > max_stack_bytes ? overflow.get() : static_cast<char*>(stack);
    if (partials == nullptr)
        return false;
    auto* subtrees = reinterpret_cast<Subtree*>(partials + leaves * stride);
    partition.walk([&](Subtree subtree, i64 position) { subtrees[position] = subtree; });

    // Captured by value, so that a worker finds everything in a line or two of another core's
    // cache.
    run_tasks(context, threads, [=, closure = job.closure, run = job.run](i64 thread) {
        const Subtree* subtree = std::partition_point(
            subtrees, subtrees + leaves, [&](Subtree s) { return partition.owner(s) < thread; });
        for (; subtree != subtrees + leaves && partition.owner(*subtree) == thread; ++subtree)
            run(closure, subtree->first, subtree->count, partials + (subtree - subtrees) * stride);
    });

    if (job.partial_size != 0) {
        partition.walk([](Subtree, i64) {},
                       [&](i64 left, i64 right) {
                           job.combine(partials + left * stride, partials + right * stride);
                       });
        std::memcpy(result, partials, static_cast<size_t>(job.partial_size));
    }
    return true;
}

/// A long job that folds nothing. Each thread takes the pieces of its own share, and then helps
/// with the others, since neither elements nor cores need be equally fast.
void run_balanced(Context& context, const Job& job, i64 granule, i32 threads) {
    constexpr i64 pieces_per_share = 16;
    struct alignas(cache_line) Share {
        std::atomic<i64> taken = 0;
    };
    auto* shares = static_cast<Share*>(
        __builtin_alloca_with_align(static_cast<size_t>(threads) * sizeof(Share), 8 * cache_line));
    std::uninitialized_default_construct_n(shares, threads);
    const i64 pieces = threads * pieces_per_share;
    const i64 size = round_up((job.count + pieces - 1) / pieces, granule);
    const i64 own = (job.count / size + threads) / threads;
    run_tasks(
        context, threads, [=, count = job.count, closure = job.closure, run = job.run](i64 thread) {
            for (i64 turn = 0; turn < threads; ++turn) {
                const i64 share = (thread + turn) % threads;
                for (i64 piece = 0;
                     (piece = shares[share].taken.fetch_add(1, std::memory_order_relaxed)) < own;)
                    if (const i64 first = (share * own + piece) * size; first < count)
                        run(closure, first, std::min(size, count - first), nullptr);
            }
        });
}

void run_on(Context& context, const Job& job, bool has_rows, i32 wanted, void* result) {
    constexpr f64 least_balanced_ns = 200'000;
    const auto threads = static_cast<i32>(std::clamp<i64>(job.count, 1, wanted));
    // Elements that take so long are worth sharing even if that splits a span.
    const i64 granule =
        std::min(any_granule, round_up((job.count + threads - 1) / threads, any_granule / 4));
    if (threads > 1 && job.partial_size == 0 && job.nanoseconds >= least_balanced_ns)
        run_balanced(context, job, has_rows ? 1 : granule, threads);
    else if (threads == 1 || !run_in_parallel(context, job, has_rows, threads, result))
        run_tasks(context, 1, [&](i64) { job.run(job.closure, 0, job.count, result); });
}

} // namespace

void run_threaded(const Frame& frame, const Job& job, void* result) {
    run_on(*frame.context, job, false, thread_count(*frame.context, job.nanoseconds), result);
}

void run_rows(const Frame& frame, const Job& job, bool rows_use_threads, void* result) {
    const i32 threads = thread_count(*frame.context, job.nanoseconds);
    const bool leaves_threads_idle = round_up(job.count, threads) > job.count + job.count / 4;
    const bool are_rows_long =
        job.nanoseconds >= static_cast<f64>(job.count) * threads * 4 * threading_threshold_ns;
    run_on(*frame.context, job, true,
           rows_use_threads && leaves_threads_idle && are_rows_long ? 1 : threads, result);
}

} // namespace kiln::rt
