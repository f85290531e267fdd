// Calls through the generated C++ wrappers, guards included.
#include "arrays.h"
#include "kernels.h"
#include "particles.h"

#include <benchmark/benchmark.h>

#include <vector>

namespace {

void empty(benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state)
        kernels::empty();
}

void normalize(benchmark::State& state) {
    const std::vector<double> x(state.range(0), 1.5);
    for ([[maybe_unused]] auto iteration : state)
        benchmark::DoNotOptimize(arrays::normalize(x));
}

void normalize_into(benchmark::State& state) {
    const std::vector<double> x(state.range(0), 1.5);
    std::vector<double> y(x.size());
    for ([[maybe_unused]] auto iteration : state)
        arrays::normalize_into(y, x);
}

void grow(benchmark::State& state) {
    std::vector<particles::Pt> points(state.range(0), {0.0, 1.0});
    for ([[maybe_unused]] auto iteration : state)
        benchmark::DoNotOptimize(particles::grow(points, 1));
}

BENCHMARK(empty);
BENCHMARK(normalize)->Arg(1024)->Arg(8'000'000);
BENCHMARK(normalize_into)->Arg(13)->Arg(1024)->Arg(8'000'000);
BENCHMARK(grow)->Arg(13)->Arg(100'003);

} // namespace
