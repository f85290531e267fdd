// Structs as applications write them.
#pragma once

#include <array>
#include <cstdint>

namespace game::detail {

struct Vec {
    float x, y, z;
};

enum class Phase : std::uint8_t { Solid, Liquid, Gas };
enum Sign { Negative = -1, Positive = 1 };

struct Atom {
    char tag;
    Vec at;
    const char* name;
    std::array<double, 3> velocity;
    bool alive;
    Phase phase;
    Sign sign;
    Vec trail[2];
    std::array<std::array<std::int16_t, 2>, 2> grid;
    void* owner;
};

} // namespace game::detail

using Particle = game::detail::Atom;

// Every number has one size, so whole vectors of these could be loaded and stored.
typedef struct {
    double x;
    void* owner;
    double mass;
} Handle;

struct Padded {
    float x;
    float y;
    char last;
};

struct __attribute__((packed)) Packet {
    char kind;
    double value;
    std::uint16_t count;
};

struct Base {
    std::int32_t id;
};

struct alignas(32) Derived : Base {
    float weight;

private:
    [[maybe_unused]] float cache_;
};
