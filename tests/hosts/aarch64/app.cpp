// Prints a hash of the bits of each result, to compare between architectures.
#include "../check.h"
#include "arrays.h"
#include "cases.h"
#include "nbody.h"
#include "particles.h"

namespace {

std::span<const std::byte> bytes_of(const auto& result) {
    if constexpr (std::ranges::range<decltype(result)>)
        return std::as_bytes(std::span(result));
    else
        return std::as_bytes(std::span(&result, 1));
}

void report(const char* name, std::size_t count, const auto&... results) {
    CHECK(kiln::last_call().path == kiln::Path::Fast);
    std::printf("%s %zu", name, count);
    for (const std::span<const std::byte> bytes : {bytes_of(results)...})
        std::printf(" %zx", std::hash<std::string_view>()(
                                {reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
    std::puts("");
}

template <class T>
void math(std::size_t count) {
    const std::vector<T> x = noise<T>(count, 1, 8);
    const auto [first, second, third] = cases::math(x);
    report("math", count, first, second, third);
    const auto [rounded, wide, narrow, least, position] = cases::rounding(x);
    report("rounding", count, rounded, wide, narrow, least, position);
}

void maps_and_sums(std::size_t count) {
    const std::vector<double> x = noise<double>(count, 2, 64);
    report("normalize", count, arrays::normalize(x));
    report("blend", count, arrays::blend(x, noise<double>(count, 3)));
    report("dot", count, cases::dot(noise<float>(count, 4), noise<float>(count, 5)));
    const auto [less, picked, large, equal] =
        cases::bytes(noise<uint8_t>(count, 6, 256), noise<uint8_t>(count, 7, 256));
    report("bytes", count, less, picked, large, equal);
}

void flows(std::size_t count) {
    std::vector<double> x = noise<double>(count, 8);
    std::vector<double> mass = noise<double>(count, 9);
    std::vector<particles::Pt> pts;
    for (std::size_t i = 0; i < count; ++i)
        pts.push_back({x[i], mass[i]});
    report("drift", count, particles::drift(pts, 0.1, 3), pts);
    report("grow", count, particles::grow(pts, 3), pts);
    report("columns", count, particles::grow(particles::Pt_columns{x, mass}, 3), mass);
}

void pairs(std::size_t count) {
    std::vector<nbody::Body> bodies;
    for (std::size_t i = 0; i < count; ++i) {
        const std::vector<double> v = noise<double>(7, 10 + i);
        bodies.push_back({v[0], v[1], v[2], v[3], v[4], v[5], v[6]});
    }
    nbody::advance(bodies, 0.01, 4);
    report("advance", count, bodies);
    report("energy", count, nbody::energy(bodies));
}

} // namespace

int main() {
    for (const std::size_t count : {1, 5, 16, 67, 1031, 20011}) {
        math<float>(count);
        math<double>(count);
        maps_and_sums(count);
        flows(count);
    }
    for (const std::size_t count : {2, 4, 5, 67, 301})
        pairs(count);
}
