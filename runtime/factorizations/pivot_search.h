// Threshold pivoting in a dense symmetric matrix, one pivot at a time.
//
// A search starts at the largest diagonal element and walks like a rook. A column is brought up to
// date only when the search visits it. Nothing is swapped: each row has a slot, and the slots of
// eliminated rows are masked until the caller closes the round.
#pragma once

#include "kiln/factorizations/definition.h"
#include "kiln/factorizations/magnitudes.h"

namespace kiln::rt {
namespace {
namespace factorizations {

#include "kiln/factorizations/pivoting.h"

/// All arrays have a lane per slot, in whole panels.
template <class Tiles>
struct Slots {
    using T = typename Tiles::T;
    using Tile = typename Tiles::Tile;
    using Flag = SignedLike<T>; // all ones or all zeros

    Slots(i64 capacity, i64 depth, Arena& arena)
        : l(arena.take_tile<Tile>(depth, capacity)), ld(arena.take_tile<Tile>(depth, capacity)) {
        const i64 size = padded_to(capacity, Tiles::width);
        rows = arena.take<i64>(size);
        diagonal = arena.take<T>(size);
        cancelled = arena.take<T>(size);
        is_gone = arena.take<Flag>(size);
        is_barred = arena.take<Flag>(size);
        columns[0] = arena.take<T>(size);
        columns[1] = arena.take<T>(size);
    }

    Tile matrix = {}; // negated, with both triangles, as it was when the round began
    i64 count = 0;
    i64 outside = 0; // the first slots are rows that have no column, and no row in `matrix`
    Tile l;          // a row per pivot of this round
    Tile ld;
    i64* rows;       // where each slot is in the whole matrix
    T* diagonal;     // up to date
    T* cancelled;    // the largest term that has gone into each diagonal element
    Flag* is_gone;   // eliminated, or past the last slot
    Flag* is_barred; // no search starts here
    T* columns[2];
};

template <class Tiles>
class PivotSearch {
public:
    using T = typename Tiles::T;
    using V = typename Tiles::V;
    using K = SignedLike<V>;

    PivotSearch(const Slots<Tiles>& slots, const PivotRules<T>& rules)
        : slots_(slots), rules_(rules) {}

    /// Where the next search starts, or -1.
    i64 next_start() const {
        const auto low = static_cast<Element<K>>(slot_bits_of(slots_.count));
        K largest = K{} - 1;
        for (i64 first = 0; first < slots_.count; first += side) {
            const K key = rank_of(load_vector<V>(slots_.diagonal + first)) | low;
            largest = max<K>(largest, (key ^ positions_from<K>(first)) |
                                          load_vector<K>(slots_.is_barred + first));
        }
        const Element<K> key = largest_lane(largest);
        return key < 0 ? -1 : ~key & low;
    }

    Pivot<T> eliminate_from(i64 start, i64 depth) const {
        return walk_like_a_rook(*this, slots_.columns, start, depth);
    }

    // What the walk is made of.

    /// The two triangles round differently, so the element that led here keeps the value it had.
    Column<T> visit(i64 slot, i64 depth, T* values, const Column<T>* origin = nullptr) const {
        const T* const left = slots_.l.at(0, slot);
        const T* row = slots_.matrix.at(slot, 0);
        const T* right = slots_.ld.data;
        const auto origin_slot = static_cast<Element<K>>(origin != nullptr ? origin->slot : -1);
        const V shared = filled<V>(origin != nullptr ? origin->values[slot] : 0);
        K largest = {};
        for (i64 panel = 0; panel < slots_.count; panel += width) {
            V sums[width / side];
            KILN_UNROLL
            for (int v = 0; v < width / side; ++v)
                sums[v] = load_vector<V>(row + v * side);
            for (i64 k = 0; k < depth * width; k += width) {
                KILN_UNROLL
                for (int v = 0; v < width / side; ++v)
                    sums[v] =
                        fma(filled<V>(left[k]), load_vector<V>(right + k + v * side), sums[v]);
            }
            KILN_UNROLL
            for (int v = 0; v < width / side; ++v) {
                const i64 first = panel + v * side;
                const V own = load_vector<K>(slots_.is_gone + first) != 0 ? V{} : V{} - sums[v];
                const V column = positions_from<K>(first) == origin_slot ? shared : own;
                store_vector(values + first, column);
                largest = max(largest, rivals(column, slot, first));
            }
            row += slots_.matrix.panel_stride;
            right += slots_.ld.panel_stride;
        }
        return {slot, values, largest_magnitude<V>(largest)};
    }

    i64 largest_in(const Column<T>& column) const {
        return first_largest<K>(slots_.count, [&](i64 first) KILN_BODY {
            return rivals(load_vector<V>(column.values + first), column.slot, first);
        });
    }

    /// Whether all that is left of a column is the rounding error of what cancelled in it.
    bool is_noise(const Column<T>& column) const {
        const T own = slots_.cancelled[column.slot];
        if (!rules_.is_faint(column, own))
            return false;
        for (i64 slot = slots_.outside; slot < slots_.count; ++slot)
            if (rules_.stands_out(column.values[slot], own, slots_.cancelled[slot]))
                return false;
        return true;
    }

    Pivot<T> eliminate_zero(const Column<T>& column, i64 depth) const {
        if (!rules_.is_last)
            return {};
        for (i64 slot = 0; slot < slots_.outside; ++slot)
            if (!(abs(column.values[slot]) <= rules_.noise * slots_.cancelled[column.slot]))
                return {};
        for (i64 first = 0; first < slots_.count; first += width) {
            fill(slots_.l.at(depth, first), width, T{});
            fill(slots_.ld.at(depth, first), width, T{});
        }
        return {1, {column.slot}, {0}, 0};
    }

    Pivot<T> eliminate_one(const Column<T>& column, i64 depth) const {
        const T diagonal = column.values[column.slot];
        K largest = {};
        for_vectors(depth, [&](i64 first, i64 offset) KILN_BODY {
            const V ld = load_vector<V>(column.values + first);
            largest = max(largest, record(offset, quotient_of(ld, filled<V>(diagonal)), ld));
        });
        if (!accepts(largest))
            return {};
        account_for(depth, weight_of(diagonal, T{}));
        return {1, {column.slot}, {diagonal}, 0};
    }

    Pivot<T> eliminate_two(const Column<T>& one, const Column<T>& other, i64 depth) const {
        const Pivot<T> pivot = pivot_of(one, other);
        const PivotPair<V> pair(pivot.diagonal[0], pivot.between, pivot.diagonal[1]);
        K largest = {};
        for_vectors(depth, [&](i64 first, i64 offset) KILN_BODY {
            const V ld[] = {load_vector<V>(one.values + first),
                            load_vector<V>(other.values + first)};
            V l[] = {ld[0], ld[1]};
            pair.divide(l[0], l[1]);
            largest =
                max(largest, max(record(offset, l[0], ld[0]), record(offset + width, l[1], ld[1])));
        });
        if (!accepts(largest))
            return {};
        *slots_.l.at(depth, other.slot) = 0;
        account_for(depth, weight_of(pivot.diagonal[0], pivot.between));
        account_for(depth + 1, weight_of(pivot.diagonal[1], pivot.between));
        return pivot;
    }

private:
    static constexpr int side = Tiles::side;
    static constexpr int width = Tiles::width;

    /// The magnitudes of the elements that could be the other half of a pivot.
    KILN_INLINE K rivals(V column, i64 slot, i64 first) const {
        const K positions = positions_from<K>(first);
        const K others = positions == static_cast<Element<K>>(slot) ? K{} : magnitude_of(column);
        return positions < static_cast<Element<K>>(slots_.outside) ? K{} : others;
    }

    /// Calls function(first slot, offset in `l` and `ld`) for each vector of a row.
    template <class Function>
    KILN_INLINE void for_vectors(i64 row, const Function& function) const {
        const i64 count = slots_.count;
        const i64 stride = slots_.l.panel_stride;
        for (i64 first = 0, offset = row * width; first < count; first += width, offset += stride) {
            KILN_UNROLL
            for (int lane = 0; lane < width; lane += side)
                function(first + lane, offset + lane);
        }
    }

    KILN_INLINE K record(i64 offset, V l, V ld) const {
        store_vector(slots_.l.data + offset, l);
        store_vector(slots_.ld.data + offset, ld);
        return magnitude_of(l);
    }

    KILN_INLINE bool accepts(K largest) const {
        return (rules_.is_last && slots_.outside == 0) ||
               largest_magnitude<V>(largest) <= rules_.limit;
    }

    KILN_INLINE void account_for(i64 row, T weight) const {
        for_vectors(row, [&](i64 first, i64 offset) KILN_BODY {
            const V l = load_vector<V>(slots_.l.data + offset);
            const V ld = load_vector<V>(slots_.ld.data + offset);
            T* const diagonal = slots_.diagonal + first;
            T* const cancelled = slots_.cancelled + first;
            store_vector(diagonal, fma(l, ld, load_vector<V>(diagonal)));
            store_vector(cancelled, with_term(load_vector<V>(cancelled), l, filled<V>(weight)));
        });
    }

    const Slots<Tiles> slots_;
    const PivotRules<T> rules_;
};

} // namespace factorizations
} // namespace
} // namespace kiln::rt
