// Hand-written bodies for the module that interface_module_test.cpp describes.
#include "kiln/abi/frame.h"

namespace {
namespace kiln_generated {

using namespace kiln::rt;

template <class T>
T* at(const Frame& frame, int slot) {
    return static_cast<T*>(frame.slots[slot]);
}

kiln_status nothing(const Frame&) {
    return KILN_OK;
}

// twice(x: f64[...]) -> f64[...]
template <bool IsReference>
kiln_status twice(const Frame& frame) {
    for (i64 i = 0; i < frame.extents[0]; ++i)
        at<f64>(frame, 1)[i] =
            2 * (IsReference ? read<f64>(at<Strided>(frame, 0), i) : at<f64>(frame, 0)[i]);
    return KILN_OK;
}

// drift(pts: mut Pt[n], dx: f32) -> (total: f64, count: i64)
template <i64 Stride>
kiln_status drift(const Frame& frame) {
    *at<f64>(frame, 3) = 0;
    for (i64 i = 0; i < frame.extents[0]; ++i)
        *at<f64>(frame, 3) += at<f64>(frame, 0)[i * Stride] += *at<f32>(frame, 2);
    *at<i64>(frame, 4) = frame.extents[0];
    return KILN_OK;
}

// scale<T: f32 | f64>(x: T[n], by: T) -> (x: T[n], first: T)
template <class T>
kiln_status scale(const Frame& frame) {
    for (i64 i = 0; i < frame.extents[0]; ++i)
        at<T>(frame, 2)[i] = read<T>(at<Strided>(frame, 0), i) * *at<T>(frame, 1);
    *at<T>(frame, 3) = *at<T>(frame, 2);
    return KILN_OK;
}

// ends(atoms: Atom[n], t: i32) -> Pt[div(n * n - t, 2) + 1], from each atom's pos[2] and at.mass
kiln_status ends(const Frame& frame) {
    for (i64 i = 0; i <= frame.extents[2]; ++i) {
        at<f64>(frame, 4)[i] = read<f32>(at<Strided>(frame, 0), 3 * i + 2);
        at<f64>(frame, 5)[i] = read<f64>(at<Strided>(frame, 2), i);
    }
    return KILN_OK;
}

kiln_status program(const Frame& frame) {
    print(frame, "hello\n", 6);
    return KILN_OK;
}

} // namespace kiln_generated
} // namespace
