// The loop around the body of a walk: its vectors and its tail, its tree of partial results, and
// its threads.

/// One base of a struct that stands in for a tuple.
template <int Position, class T>
struct Cell {
    T value;
};

template <int Position, class T>
KILN_INLINE T& cell(Cell<Position, T>& cells) {
    return cells.value;
}

/// Stands for the position of a vector of terms, each lane of which belongs to a fold of its own.
struct Across;

/// The running value of one logical lane of such folds.
template <class Fold>
struct Running {
    typename Fold::Term total;

    KILN_INLINE void add(typename Fold::Term term, i64) { total = Fold::combine(total, term); }
};

/// The logical lanes from `first` on, `Step` apart. NumPy joins neighbours; the blocked order
/// halves.
template <class Fold, Order order, int Count, int Step = 1>
KILN_INLINE auto join_lanes(const typename Fold::Term* first) {
    if constexpr (Count == 1)
        return *first;
    else if constexpr (order == Order::Pairwise)
        return Fold::combine(join_lanes<Fold, order, Count / 2>(first),
                             join_lanes<Fold, order, Count / 2>(first + Count / 2));
    else
        return Fold::combine(join_lanes<Fold, order, Count / 2, 2 * Step>(first),
                             join_lanes<Fold, order, Count / 2, 2 * Step>(first + Step));
}

/// `At` is a Span, the position of a single row, or Across.
template <Order order, class At, class Body, class Positions, class... Folds>
struct Walk;

template <Order order, class At, class Body, int... Position, class... Folds>
struct Walk<order, At, Body, Indices<Position...>, Folds...> {
    static constexpr bool has_lanes = requires { At::lanes; };

    struct Partials : Cell<Position, typename Folds::Partial>... {};

    /// The body is a copy, so that no store can seem to change what it has captured.
    template <class... Accumulators>
    KILN_INLINE static void leaf(Body body, i64 first, i64 count, [[maybe_unused]] void* result,
                                 Accumulators... accumulators) {
        const i64 end = first + count;
        if constexpr (requires(At at) { at.skew; }) {
            overlapping_leaf(body, first, count);
        } else if constexpr (has_lanes) {
            for (; first + At::width <= end; first += At::width)
                body(At{first, At::width}, accumulators...);
            if (first < end)
                body(At{first, static_cast<int>(count & (At::width - 1))}, accumulators...);
        } else {
            for (; first < end; ++first)
                body(first, accumulators...);
        }
        ((value<Position, Folds>(result) = accumulators.finish()), ...);
    }

    /// The loop runs up to three times: for the first span, for those that are aligned, and for the
    /// one that ends where the elements do.
    KILN_INLINE static void overlapping_leaf(const Body& body, i64 first, i64 count) {
        const i64 end = first + count;
        const i64 last = end - At::width;
        int skew = 0;
        if (count < At::width) {
            if (count > 0)
                body(At{{first, static_cast<int>(count & (At::width - 1))}, count, &skew});
            return;
        }
        for (i64 stop = count < least_aligned_run ? last : first;; stop = last) {
            do {
                body(At{{first, At::width}, count, &skew});
                first += At::width;
            } while (first <= stop);
            if (first == end)
                return;
            first = min(first - skew, last);
        }
    }

    /// Takes one logical lane after another, and then NumPy's remainder, so the body is compiled
    /// once.
    KILN_INLINE static void leaf_across(const Body& body, i64 first, i64 count, void* result,
                                        Running<Folds>... running) {
        constexpr int lanes = order == Order::Pairwise ? pairwise_lanes : blocked_lanes;
        struct : Cell<Position, typename Folds::Term[lanes]>... {
        } totals;
        const i64 grouped = order == Order::Pairwise ? count / lanes * lanes : count;
        for (int lane = grouped > 0 ? 0 : lanes; lane <= lanes; ++lane) {
            const bool is_rest = lane == lanes;
            ((running.total = is_rest && grouped > 0
                                  ? join_lanes<Folds, order, lanes>(cell<Position>(totals))
                                  : Folds::identity()),
             ...);
            const i64 end = is_rest ? count : grouped;
            const i64 step = is_rest ? 1 : lanes;
            KILN_NO_UNROLL
            for (i64 i = is_rest ? grouped : lane; i < end; i += step)
                body(first + i, running...);
            if (!is_rest)
                ((cell<Position>(totals)[lane] = running.total), ...);
        }
        ((value<Position, Folds>(result) = running.total), ...);
    }

    KILN_INLINE static void start_across(i64 count, const Body& body, Folds... folds) {
        Ancestor ancestors[64];
        Partials result;
        run_tree(body, 0, count, ancestors, result);
        deliver(result, folds...);
    }

    static void combine([[maybe_unused]] void* left, [[maybe_unused]] const void* right) {
        ((value<Position, Folds>(left) =
              Folds::combine(value<Position, Folds>(left), value<Position, Folds>(right))),
         ...);
    }

    [[gnu::noinline]] static void run(const void* closure, i64 first, i64 count, void* result) {
        const Body body = *static_cast<const Body*>(closure);
        if constexpr (order == Order::Pairwise || order == Order::Blocked) {
            // Bins make a level large.
            constexpr i64 least_leaf =
                (order == Order::Pairwise ? pairwise_leaf : blocked_leaf) / 2;
            const int levels = 64 - __builtin_clzll(static_cast<u64>(count / least_leaf) | 1);
            run_tree(body, first, count,
                     static_cast<Ancestor*>(__builtin_alloca(levels * sizeof(Ancestor))),
                     *static_cast<Partials*>(result));
        } else {
            run_leaf(body, first, count, result);
        }
    }

    /// A node of the tree above the leaf at hand.
    struct Ancestor {
        i64 right_count; // 0 once its left subtree is done
        Partials left;
    };

    /// Without recursion, whose calls would cost as much as the short leaves of NumPy's tree.
    KILN_INLINE static void run_tree(const Body& body, i64 first, i64 count, Ancestor* root,
                                     Partials& result) {
        for (Ancestor* top = root;;) {
            for (i64 left = 0; (left = left_subtree(order, count)) != 0; count = left)
                top++->right_count = count - left;
            Partials done;
            run_leaf(body, first, count, &done);
            for (; top != root && top[-1].right_count == 0; done = top->left)
                combine(&(--top)->left, &done);
            if (top == root) {
                result = done;
                return;
            }
            first += count;
            count = top[-1].right_count;
            top[-1] = {0, done};
        }
    }

    KILN_INLINE static void run_leaf(const Body& body, i64 first, i64 count, void* result) {
        if constexpr (__is_same(At, Across))
            leaf_across(body, first, count, result, Running<Folds>{}...);
        else if constexpr (has_lanes)
            leaf(body, first, count, result,
                 make_accumulator<Folds, order, At, registers_for<At::lanes, Folds...>>(first)...);
        else
            leaf(body, first, count, result,
                 make_scalar_accumulator<Folds, order>(first, first + count)...);
    }

    /// A row is often so short that a call would cost as much as its work.
    KILN_INLINE static void start_row(const Frame& frame, i64 count, f64 nanoseconds,
                                      const Body& body, Folds... folds) {
        if (nanoseconds >= threading_threshold_ns ||
            (order != Order::Any && left_subtree(order, count) != 0)) [[unlikely]]
            return start(frame, false, count, nanoseconds, Body(body), folds...);
        Partials result;
        run_leaf(body, 0, count, &result);
        deliver(result, folds...);
    }

    KILN_INLINE static void start(const Frame& frame, [[maybe_unused]] bool rows_use_threads,
                                  i64 count, f64 nanoseconds, const Body& body, Folds... folds) {
        Partials result;
        if (nanoseconds < threading_threshold_ns) {
            run(&body, 0, count, &result);
        } else {
            const Job job = job_of(count, nanoseconds, body);
            if constexpr (has_lanes)
                run_threaded(frame, job, &result);
            else
                run_rows(frame, job, rows_use_threads, &result);
        }
        deliver(result, folds...);
    }

    KILN_INLINE static Job job_of(i64 count, f64 nanoseconds, const Body& body) {
        return {order, count, nanoseconds, sizeof...(Folds) > 0 ? sizeof(Partials) : 0,
                &body, run,   combine};
    }

    KILN_INLINE static void deliver([[maybe_unused]] const Partials& result, Folds... folds) {
        (folds.deliver(value<Position, Folds>(&result)), ...);
    }

    template <int P, class Fold>
    KILN_INLINE static typename Fold::Partial& value(const void* partials) {
        return static_cast<Cell<P, typename Fold::Partial>*>(
                   static_cast<Partials*>(const_cast<void*>(partials)))
            ->value;
    }
};

/// Calls body(at, accumulators...) on spans that cover [0, count).
template <Order order, class At, class Body, class... Folds>
KILN_INLINE void walk(const Frame& frame, i64 count, f64 nanoseconds, const Body& body,
                      Folds... folds) {
    Walk<order, At, Body, IndicesBelow<sizeof...(Folds)>, Folds...>::start(
        frame, false, count, nanoseconds, body, folds...);
}

/// The same inside another loop.
template <Order order, class At, class Body, class... Folds>
KILN_INLINE void walk_row(const Frame& frame, i64 count, f64 nanoseconds, const Body& body,
                          Folds... folds) {
    Walk<order, At, Body, IndicesBelow<sizeof...(Folds)>, Folds...>::start_row(
        frame, count, nanoseconds, body, folds...);
}

/// Folds vectors of terms lane by lane, in an order that is a tree.
template <Order order, class Body, class... Folds>
KILN_INLINE void walk_across(i64 count, const Body& body, Folds... folds) {
    Walk<order, Across, Body, IndicesBelow<sizeof...(Folds)>, Folds...>::start_across(count, body,
                                                                                      folds...);
}

/// Calls body(i, accumulators...) for each i below `count`.
template <Order order, bool RowsUseThreads, class Body, class... Folds>
KILN_INLINE void walk_rows(const Frame& frame, i64 count, f64 nanoseconds, const Body& body,
                           Folds... folds) {
    Walk<order, i64, Body, IndicesBelow<sizeof...(Folds)>, Folds...>::start(
        frame, RowsUseThreads, count, nanoseconds, body, folds...);
}

template <class At, class Body, class... Folds>
struct SingleSpan {
    template <class... Accumulators>
    KILN_INLINE static void run(i64 count, const Body& body, Folds... folds,
                                Accumulators... accumulators) {
        if (count > 0)
            body(At{0, static_cast<int>(count)}, accumulators...);
        (folds.deliver(accumulators.finish()), ...);
    }
};

/// A walk whose elements all fit one span, so that its body is compiled only once.
template <Order order, class At, class Body, class... Folds>
KILN_INLINE void walk_once(i64 count, const Body& body, Folds... folds) {
    SingleSpan<At, Body, Folds...>::run(count, body, folds...,
                                        make_accumulator<Folds, order, At, 0>(0)...);
}
