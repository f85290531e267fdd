// Uses the generated headers from C++. Exits with 0 if every check holds.
#include <cassert>
#include <cmath>
#include <complex.h>
#include <cstdlib>
#include <vector>

#include "kiln/cpp/dlpack.h"
#include "odd.h"
#include "sim.h"

namespace {

std::string error_of(auto action) {
    try {
        action();
    } catch (const kiln::Error& error) {
        return error.what();
    }
    return "";
}

void arrays() {
    const std::vector<double> x = {1, 2, 3, 4, 5, 6};
    auto y = sim::twice(x);
    assert(y.size() == 6 && y[5] == 12 && kiln::last_call().path == kiln::Path::Fast);

    y = sim::twice(kiln::view(x.data(), {3, x.size() / 3}, {1, 3}));
    assert(y(0, 1) == 8 && y.extent(0) == 3 && y.data()[2] == 4);
    assert(kiln::last_call().reason == "x is not C-contiguous");
    assert(sim::twice(y)(2, 1) == 24 && sim::twice({1.5})[0] == 3);

    const float grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    std::vector<std::array<double, 3>> rows(2);
    sim::twice_into(rows, grid, kiln::Options{.dispatch = kiln::Dispatch::Verify, .threads = 1});
    assert(rows[1][2] == 12);
    assert(error_of([&] { sim::twice_into(rows, x); }) ==
           "twice: result must have shape [...] = [6], got [2, 3]");

    const std::vector<int> many(100000, 1);
    sim::twice(many, {.memory_budget = 0});
    assert(kiln::last_call().path == kiln::Path::Reference);
    int64_t tasks = 0;
    auto run = [&](int64_t count, kiln::Task task) {
        for (; tasks < count; ++tasks)
            task(tasks);
    };
    const kiln_executor executor = kiln::executor(run, 3);
    assert(sim::twice(many, {.executor = &executor})[99999] == 2 && tasks == 3);
}

void type_lists() {
    const std::vector<float> x = {1, 2};
    const auto narrow = sim::scale(x, 0.5);
    static_assert(std::is_same_v<decltype(narrow.first), float>);
    assert(narrow.x[1] == 1 && narrow.first == 0.5F);
    std::array<double, 2> out;
    assert(sim::scale_into(out, std::vector{3, 4}, 2).first == 6 && out[1] == 8);
}

void records() {
    std::vector<sim::Pt> pts = {{1, 10}, {2, 20}};
    const auto [total, count] = sim::drift(pts, 0.5F);
    assert(total == 4 && count == 2 && pts[1].x == 2.5 && pts[1].mass == 20);
    assert(sim::twice(kiln::field(pts, &sim::Pt::mass))[1] == 40);

    std::vector<double> x = {1, 2};
    std::vector<double> mass = {3, 4};
    assert(sim::drift(sim::Pt_columns{.x = x, .mass = mass}, 1).total == 5 && x[0] == 2);
    assert(error_of([&] { sim::drift(sim::Pt_columns{std::as_const(x), mass}, 1); }) ==
           "drift: pts.x must be writable, got a read-only array");

    static_assert(std::is_same_v<sim::Atom, host::Atom>);
    const std::vector<host::Atom> atoms = {{"a", {1, 2, 3}, {4, 5}}, {"b", {6, 7, 8}, {9, 10}}};
    sim::Pt_arrays ends = sim::ends(atoms, 1);
    assert(ends.x.size() == 2 && ends.x[1] == 8 && ends.mass[1] == 10);
    assert(sim::drift(ends, 1).total == 13);
    sim::ends_into(pts, atoms, 2);
    assert(pts[0].x == 3 && pts[0].mass == 5);
    assert(error_of([&] { sim::ends(atoms, 7); }) ==
           "ends: needs half + 1 >= 0 for the shape of result.x, got -1 (n = 2 from atoms.pos, t = "
           "7)");

    static_assert(std::is_same_v<sim::Pt, random_::Pt>);
    assert(random_::delete_2(pts, 1, 2, 3, 4).errno_ == 0);
    random_::delete_();
    random_::u00e9();
}

void dlpack() {
    const double x[] = {1, 2, 3, 4};
    DLManagedTensor* tensor = kiln::to_dlpack(sim::twice(kiln::view(x, {2, 2})));
    std::swap(tensor->dl_tensor.strides[0], tensor->dl_tensor.strides[1]);
    assert(sim::twice(kiln::from_dlpack(tensor->dl_tensor))(0, 1) == 12);
    assert(kiln::from_dlpack<const double>(tensor->dl_tensor)(1, 0) == 4);
    assert(error_of([&] { kiln::from_dlpack<float>(tensor->dl_tensor); }) ==
           "kiln::from_dlpack: the tensor must be f32, got f64");
    tensor->deleter(tensor);
    tensor = kiln::to_dlpack(sim::twice(kiln::view(x, {2, 0})));
    assert(tensor->dl_tensor.data == nullptr);
    tensor->deleter(tensor);
}

} // namespace

int main() {
    arrays();
    type_lists();
    records();
    dlpack();
}
