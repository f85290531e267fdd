// Shares the subtrees of a job among threads, and combines their results in tree order.
#include "kiln/core/memory.h"
#include "kiln/core/threads.h"

#include <algorithm>
#include <cstring>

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
    Partition(const Job& job, i32 threads)
        : job_(job), share_((job.count + threads - 1) / threads), tolerance_(share_ / 32) {}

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
        const i64 left = straddles(subtree) ? left_subtree(job_.order, subtree.count) : 0;
        if (left == 0) {
            leaf(subtree, position);
            return position + 1;
        }
        const i64 middle = walk({subtree.first, left}, position, leaf, join);
        const i64 end = walk({subtree.first + left, subtree.count - left}, middle, leaf, join);
        join(position, middle);
        return end;
    }

    bool straddles(Subtree subtree) const {
        const i64 next_border = ((subtree.first + tolerance_) / share_ + 1) * share_;
        return next_border < subtree.first + subtree.count - tolerance_;
    }

    const Job& job_;
    i64 share_;
    i64 tolerance_;
};

/// False if the job does not split, or there is no room for its partial results.
bool run_in_parallel(Context& context, const Job& job, i32 threads, void* result) {
    const Partition partition(job, threads);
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

} // namespace

void run_threaded(const Frame& frame, const Job& job, void* result) {
    const i32 threads = job.count > 1 ? thread_count(*frame.context, job.nanoseconds) : 1;
    if (threads == 1 || !run_in_parallel(*frame.context, job, threads, result))
        run_tasks(*frame.context, 1, [&](i64) { job.run(job.closure, 0, job.count, result); });
}

} // namespace kiln::rt
