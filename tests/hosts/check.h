// What the host programs of the tests share: a check that says where it failed, and inputs.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <vector>

#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__, __LINE__)

inline void check(bool holds, const char* text, int line) {
    if (!holds) {
        std::fprintf(stderr, "line %d: %s\n", line, text);
        std::_Exit(1);
    }
}

/// Padding counts too.
inline bool same_bytes(const auto& a, const auto& b) {
    const auto first = std::as_bytes(std::span(a));
    const auto second = std::as_bytes(std::span(b));
    return first.size() == second.size() &&
           (first.empty() || std::memcmp(first.data(), second.data(), first.size()) == 0);
}

/// In [0, 1), and the same on every machine.
inline double noise(std::uint64_t position) {
    std::uint64_t bits = (position + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 31U) * 0xbf58476d1ce4e5b9U;
    return static_cast<double>(bits >> 11U) * 0x1p-53;
}

template <class T>
std::vector<T> noise(std::size_t count, std::uint64_t seed, double scale = 1) {
    std::vector<T> values(count);
    for (std::size_t i = 0; i < count; ++i)
        values[i] = static_cast<T>(scale * noise(seed << 32U | i));
    return values;
}
