// What the runtime does for pair sums: it shares tiles among threads, and plans small systems.
#pragma once

#include "kiln/abi/frame.h"

namespace kiln::rt {

/// The pairs i < j of `count` records.
struct PairJob {
    i64 count;
    f64 nanoseconds; // the compiler's estimate for one thread
    i32 lanes;
    const void* closure;
    /// Takes the pairs of those rows with those columns. Rows start on a multiple of `lanes`, and
    /// lie either wholly before the columns or wholly within them.
    void (*run)(const void* closure, i64 first_row, i64 end_row, i64 first_column, i64 end_column);
};

/// A tile runs after the one above it and the one to its left, so every record gets its terms in
/// the order of the plain loop whatever the thread count.
void run_pairs(const Frame& frame, const PairJob& job);

template <int Lanes>
inline constexpr int pair_plan_capacity = Lanes < 8 ? 4 * Lanes : 32;

/// How `count` records, at most the capacity, take their pairs one vector at a time. It is a list
/// of vectors of pairs that ends in a 0. Each has:
///   1 byte, its number of rounds;
///   `Lanes` bytes, the first record of each pair, and `Lanes` bytes, the second;
///   per round, a byte for each record up to the capacity. If it is negative the record has a term,
///   and its low bits are `l` for the first record's term in lane l, or `Lanes + l` for the
///   second's.
/// Lanes past the last pair repeat a real one.
template <int Lanes>
[[gnu::const]] const i8* pair_plan(int count) noexcept;

} // namespace kiln::rt
