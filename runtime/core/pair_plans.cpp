// The plans by which a few records take their pairs, worked out when the runtime is built.
#include "kiln/abi/pairs.h"

#include <algorithm>

namespace kiln::rt {
namespace {

struct Pair {
    i8 first;
    i8 second;
};

/// Without `bytes` it only measures.
template <int Lanes>
struct PlanWriter {
    static constexpr int capacity = pair_plan_capacity<Lanes>;
    i8* bytes = nullptr;
    int size = 0;

    constexpr void put(int value) {
        if (bytes != nullptr)
            bytes[size] = static_cast<i8>(value);
        ++size;
    }

    constexpr void put_vector(const Pair* pairs, int count) {
        i8 terms[Lanes][capacity] = {};
        int taken[capacity] = {};
        for (int lane = 0; lane < count; ++lane) {
            const auto [first, second] = pairs[lane];
            terms[taken[first]++][first] = static_cast<i8>(lane);
            terms[taken[second]++][second] = static_cast<i8>(Lanes + lane);
        }
        const int rounds = *std::max_element(taken, taken + capacity);
        put(rounds);
        for (const auto side : {&Pair::first, &Pair::second})
            for (int lane = 0; lane < Lanes; ++lane)
                put(pairs[std::min(lane, count - 1)].*side);
        for (int round = 0; round < rounds; ++round)
            for (int record = 0; record < capacity; ++record)
                put(round < taken[record] ? terms[round][record] - 128 : 0);
    }

    /// Pairs go by ascending i + j. That keeps each record's own order, and neighbours in it share
    /// no record, so a vector needs few rounds.
    constexpr void put_plan(int count) {
        Pair pairs[Lanes] = {};
        int held = 0;
        for (int sum = 1; sum <= 2 * count - 3; ++sum) {
            for (int i = std::max(0, sum - count + 1); 2 * i < sum; ++i) {
                pairs[held++] = {static_cast<i8>(i), static_cast<i8>(sum - i)};
                if (held == Lanes) {
                    put_vector(pairs, held);
                    held = 0;
                }
            }
        }
        if (held > 0)
            put_vector(pairs, held);
        put(0);
    }
};

template <int Lanes>
constexpr int size_of_plans() {
    PlanWriter<Lanes> writer;
    for (int count = 0; count <= pair_plan_capacity<Lanes>; ++count)
        writer.put_plan(count);
    return writer.size;
}

template <int Lanes>
struct Plans {
    int start[pair_plan_capacity<Lanes> + 1] = {};
    i8 bytes[size_of_plans<Lanes>()] = {};

    constexpr Plans() {
        PlanWriter<Lanes> writer{bytes};
        for (int count = 0; count <= pair_plan_capacity<Lanes>; ++count) {
            start[count] = writer.size;
            writer.put_plan(count);
        }
    }
};

} // namespace

template <int Lanes>
const i8* pair_plan(int count) noexcept {
    static constexpr Plans<Lanes> plans;
    return plans.bytes + plans.start[count];
}

template const i8* pair_plan<2>(int) noexcept;
template const i8* pair_plan<4>(int) noexcept;
template const i8* pair_plan<8>(int) noexcept;
template const i8* pair_plan<16>(int) noexcept;

} // namespace kiln::rt
