// Two views share a byte if the distance from the first byte of one to the last byte of the other
// is a sum of their strides, each taken at most (extent - 1) times. This searches for such a sum.
#include "kiln/core/overlap.h"

#include <algorithm>
#include <numeric>

namespace kiln::rt {
namespace {

class Equation {
public:
    Equation(const Strided& a, const Strided& b)
        : steps_left_((1 << 20) + 4 * (a.count() + b.count())) {
        // Counting in units that nothing divides further lets parity rule out interleaved views.
        const i64 distance = b.data - a.data;
        const i64 unit = std::gcd(distance, std::gcd(unit_of(a), unit_of(b)));
        target_ = distance / unit;
        add_axes(a, 1, unit);
        add_axes(b, -1, unit);
        std::sort(terms_, terms_ + count_,
                  [](const Term& x, const Term& y) { return x.stride > y.stride; });
        for (i32 i = count_; i-- > 0;) {
            terms_[i].reach = terms_[i + 1].reach + terms_[i].stride * terms_[i].most;
            terms_[i].divisor = std::gcd(terms_[i + 1].divisor, terms_[i].stride);
        }
    }

    bool solvable() { return solvable(0, target_); }

private:
    struct Term {
        i64 stride = 0;
        i64 most = 0;
        i64 reach = 0;   // the largest sum of this term and the later ones
        i64 divisor = 0; // of all such sums
    };

    static i64 unit_of(const Strided& view) {
        return std::accumulate(view.strides, view.strides + view.rank, size_of(view.dtype),
                               std::gcd<i64, i64>);
    }

    void add_axes(const Strided& view, i64 sign, i64 unit) {
        add_term(sign, size_of(view.dtype) / unit - 1);
        for (i32 axis = 0; axis < view.rank; ++axis)
            add_term(sign * view.strides[axis] / unit, view.extents[axis] - 1);
    }

    void add_term(i64 stride, i64 most) {
        if (stride == 0 || most == 0)
            return;
        if (stride < 0) { // count from the other end
            stride = -stride;
            target_ += stride * most;
        }
        Term* term = std::find_if(terms_, terms_ + count_,
                                  [&](const Term& other) { return other.stride == stride; });
        count_ += term == terms_ + count_ ? 1 : 0;
        term->stride = stride;
        term->most += most;
    }

    bool solvable(i32 first, i64 target) {
        const Term& term = terms_[first];
        if (target == 0 || --steps_left_ < 0)
            return true;
        if (target < 0 || target > term.reach || target % term.divisor != 0)
            return false;
        const i64 rest = terms_[first + 1].reach;
        for (i64 times = std::min(term.most, target / term.stride);
             times >= 0 && target - times * term.stride <= rest; --times)
            if (solvable(first + 1, target - times * term.stride))
                return true;
        return false;
    }

    Term terms_[2 * KILN_MAX_RANK + 2]; // the axes, the bytes of an element, and an empty end
    i32 count_ = 0;
    i64 target_ = 0;
    i64 steps_left_;
};

} // namespace

bool overlap(const Strided& a, const Strided& b) {
    return a.count() != 0 && b.count() != 0 && Equation(a, b).solvable();
}

bool overlaps_itself(const Strided& view) {
    if (view.count() == 0)
        return false;
    // Two elements first differ along some axis, and one of them may as well be at its start.
    for (Strided start = view; start.rank > 0;) {
        Strided later = start;
        later.data += later.strides[0];
        later.extents[0] -= 1;
        start.erase_axis(0);
        if (overlap(start, later))
            return true;
    }
    return false;
}

} // namespace kiln::rt
