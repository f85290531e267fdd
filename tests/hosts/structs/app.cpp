// Runs sim.k on structs, and compares every byte with what a plain loop leaves.
#include "../check.h"
#include "sim.h"

#include <type_traits>

namespace {

using game::detail::Phase;

static_assert(std::is_same_v<sim::Atom, Particle>);

/// Exactly as large as its elements, so that a sanitizer sees any access past them.
template <class T>
std::vector<T> filled(std::size_t count, auto set) {
    std::vector<T> items(count);
    for (std::size_t i = 0; i < count; ++i) {
        std::memset(static_cast<void*>(&items[i]), 0x80 + static_cast<int>(i % 64), sizeof(T));
        set(items[i], i);
    }
    return items;
}

template <class T>
void compare(kiln::Path path, auto set, auto kernel, auto loop) {
    const kiln::Options ways[] = {{}, {.isa = kiln::Isa::V3}, {.dispatch = kiln::Dispatch::Off}};
    for (const std::size_t count : {1, 2, 3, 7, 8, 9, 16, 17, 67, 1025}) {
        std::vector<T> expected = filled<T>(count, set);
        loop(expected);
        for (const kiln::Options& options : ways) {
            std::vector<T> items = filled<T>(count, set);
            kernel(items, options);
            CHECK(same_bytes(items, expected));
            if (count > 100 && options.dispatch != kiln::Dispatch::Off)
                CHECK(kiln::last_call().path == path);
        }
    }
}

auto each(auto update) {
    return [=](auto& items) {
        for (auto& item : items)
            update(item);
    };
}

void atoms() {
    const auto set = [](Particle& k, std::size_t i) {
        k.at.x = static_cast<float>(noise(i));
        k.velocity = {1, 2, noise(i + 1)};
        k.alive = i % 3 != 1;
        k.phase = i % 2 == 0 ? Phase::Liquid : Phase::Solid;
        k.sign = i % 5 == 0 ? game::detail::Negative : game::detail::Positive;
    };
    const auto kernel = [](auto& items, const kiln::Options& options) {
        CHECK(sim::atoms(items, options) == (std::ssize(items) + 1) / 2);
    };
    const auto update = [](Particle& k) {
        if (k.alive) {
            k.trail[1].x = k.trail[0].x;
            k.trail[0].x = k.at.x;
            k.at.x += static_cast<float>(k.velocity[2]) * static_cast<float>(k.sign);
            for (double& component : k.velocity)
                component *= 0.5;
            k.grid[1][0] = static_cast<std::int16_t>(k.grid[1][0] + k.grid[0][1]);
        }
        k.alive = k.phase == Phase::Liquid;
        k.phase = Phase::Gas;
    };
    compare<Particle>(kiln::Path::Fast, set, kernel, each(update));
}

void handles() {
    const auto set = [](Handle& k, std::size_t i) {
        k.x = noise(2 * i);
        k.mass = noise(2 * i + 1);
    };
    const auto steps = [](Handle& k) {
        for (int step = 0; step < 3; ++step, k.mass *= 0.5)
            k.x += k.mass;
    };
    const auto pairs = [](std::vector<Handle>& items) {
        for (std::size_t i = 0; i < items.size(); ++i)
            for (std::size_t j = i + 1; j < items.size(); ++j) {
                items[i].x += items[j].mass;
                items[j].x -= items[i].mass;
            }
    };
    compare<Handle>(kiln::Path::Fast, set, sim::handles, each(steps));
    compare<Handle>(kiln::Path::Fast, set, sim::attract, pairs);
}

void odd_layouts() {
    compare<Padded>(
        kiln::Path::Fast, [](Padded& k, std::size_t i) { k.x = static_cast<float>(i); },
        sim::padded, each([](Padded& k) { k.y = k.x * 2; }));
    compare<Derived>(
        kiln::Path::Fast, [](Derived& k, std::size_t i) { k.id = static_cast<int>(i); },
        sim::derived, each([](Derived& k) { k.weight *= static_cast<float>(k.id); }));
    compare<Packet>( // its members are not aligned
        kiln::Path::Staged, [](Packet& k, std::size_t i) { k.value = noise(i); }, sim::packets,
        each([](Packet& k) { k.value += k.count++; }));
}

void own_shapes() {
    const auto set = [](sim::Cell& k, std::size_t i) {
        k.flag = i % 2 == 0;
        k.corner[0].v = noise(i);
        k.corner[1].v = 1;
        k.centre.u = static_cast<float>(i);
        k.weights[0][1] = 5;
    };
    const auto update = [](sim::Cell& k) {
        k.centre.v = k.corner[0].v + k.corner[1].v;
        if (k.flag)
            k.weights[1][2] += k.centre.u;
    };
    compare<sim::Cell>(kiln::Path::Fast, set, sim::cells, each(update));
    const sim::Spot_arrays spots = sim::centres(filled<sim::Cell>(19, set));
    CHECK(spots.u.size() == 19 && spots.u[18] == 18 && spots.v[18] == 5);
}

} // namespace

int main() {
    atoms();
    handles();
    odd_layouts();
    own_shapes();
}
