// The reference path: its arguments, and the orders of kiln/abi/orders.h spelled out with scalars.

/// An argument of the reference path. With a `Stride`, it is one scalar of an array field.
template <class T, int Stride = 1, int Offset = 0>
struct Argument {
    const void* strided;

    KILN_INLINE T operator[](i64 i) const {
        return read<T>(static_cast<const Strided*>(strided), i * Stride + Offset);
    }
};

/// The partial results of one subtree, for one fold.
template <class Fold, Order order>
struct ScalarLanes {
    static constexpr int count = order == Order::Pairwise  ? pairwise_lanes
                                 : order == Order::Blocked ? blocked_lanes
                                                           : 1;
    typename Fold::Partial lane[count];
    i64 grouped_end; // later terms are added to the joined lanes
    bool is_joined = false;

    ScalarLanes(i64 first, i64 end)
        : grouped_end(order == Order::Pairwise ? end - end % count : end) {
        KILN_NO_UNROLL
        for (auto& partial : lane)
            partial = Fold::start(Fold::identity(), first);
    }

    /// Leaves the result in the first lane: NumPy joins neighbours, and the blocked order halves.
    void join() {
        KILN_NO_UNROLL
        for (int width = count / 2; width > 0; width /= 2) {
            KILN_NO_UNROLL
            for (int i = 0; i < width; ++i)
                lane[i] = order == Order::Pairwise ? Fold::combine(lane[2 * i], lane[2 * i + 1])
                                                   : Fold::combine(lane[i], lane[i + width]);
        }
        is_joined = true;
    }

    void add(typename Fold::Term term, i64 position) {
        if (position == grouped_end)
            join();
        auto& partial = lane[is_joined ? 0 : position % count];
        partial = Fold::combine(partial, Fold::start(term, position));
    }

    typename Fold::Partial finish() {
        if (!is_joined)
            join();
        return lane[0];
    }
};

template <class Fold, Order order>
KILN_INLINE auto make_scalar_accumulator(i64 first, i64 end) {
    if constexpr (requires { typename Fold::Accumulator; })
        return typename Fold::Accumulator();
    else
        return ScalarLanes<Fold, order>(first, end);
}

template <Order order, class Body, class... Folds>
struct ScalarWalk {
    template <class... Lanes>
    KILN_INLINE static void leaf(const Body& body, i64 first, i64 end,
                                 typename Folds::Partial&... results, Lanes... lanes) {
        for (i64 i = first; i < end; ++i)
            body(i, lanes...);
        ((results = lanes.finish()), ...);
    }

    KILN_INLINE static void join(const Body& body, i64 first, i64 end,
                                 typename Folds::Partial&... left,
                                 typename Folds::Partial... right) {
        run(body, first, end, right...);
        ((left = Folds::combine(left, right)), ...);
    }

    static void run(const Body& body, i64 first, i64 end, typename Folds::Partial&... results) {
        const i64 left = order == Order::Any ? 0 : left_subtree(order, end - first);
        if (left == 0)
            return leaf(body, first, end, results...,
                        make_scalar_accumulator<Folds, order>(first, end)...);
        run(body, first, first + left, results...);
        join(body, first + left, end, results..., typename Folds::Partial{}...);
    }

    KILN_INLINE static void start(const Body& body, i64 count, Folds... folds,
                                  typename Folds::Partial... results) {
        run(body, 0, count, results...);
        (folds.deliver(results), ...);
    }
};

/// Calls body(i, lanes...) for each i below `count`, in order.
template <Order order, class Body, class... Folds>
KILN_INLINE void walk_scalars(i64 count, const Body& body, Folds... folds) {
    ScalarWalk<order, Body, Folds...>::start(body, count, folds..., typename Folds::Partial{}...);
}
