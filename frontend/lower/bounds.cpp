#include "frontend/lower/bounds.h"

#include <algorithm>
#include <stdexcept>

namespace kiln::frontend {
namespace {

using ir::Extent;
using ir::Op;

// A side about which nothing is known.
constexpr std::int64_t unknown_low = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t unknown_high = std::numeric_limits<std::int64_t>::max();

bool is_closed(const Bounds& bounds) {
    return bounds.lowest != unknown_low && bounds.highest != unknown_high;
}

/// The lesser of two lower bounds, or the greater of two upper ones.
Extent wider(const ExtentFacts& facts, const Extent& a, const Extent& b, std::int64_t unknown) try {
    if (a == unknown || b == unknown)
        return unknown;
    if (a.constant() && b.constant())
        return unknown == unknown_low ? std::min(*a.constant(), *b.constant())
                                      : std::max(*a.constant(), *b.constant());
    const Extent excess = unknown == unknown_low ? b - a : a - b;
    return facts.proves_nonnegative(excess)       ? a
           : facts.proves_nonnegative(0 - excess) ? b
                                                  : unknown;
} catch (const std::overflow_error&) {
    return unknown;
}

/// Where both hold, either will do.
Extent narrower(const ExtentFacts& facts, const Extent& a, const Extent& b, std::int64_t unknown) {
    return b != unknown && wider(facts, a, b, unknown) != b ? b : a;
}

std::optional<Bounds> clamped_bounds(const ExtentFacts& facts, Op op, const Bounds& a,
                                     const Bounds& b) {
    if (op == Op::Min)
        return Bounds{wider(facts, a.lowest, b.lowest, unknown_low),
                      narrower(facts, a.highest, b.highest, unknown_high)};
    if (op == Op::Max)
        return Bounds{narrower(facts, a.lowest, b.lowest, unknown_low),
                      wider(facts, a.highest, b.highest, unknown_high)};
    if (op == Op::And && facts.proves_nonnegative(b.lowest))
        return Bounds{0, b.highest};
    if (op == Op::Mod && is_closed(b) && facts.proves_nonnegative(b.lowest - 1))
        return Bounds{0, b.highest - 1};
    return std::nullopt;
}

std::optional<Bounds> arithmetic_bounds(ExtentFacts& facts, Op op, const Bounds& a,
                                        const Bounds& b) {
    if (op == Op::Add)
        return Bounds{a.lowest + b.lowest, a.highest + b.highest};
    if (op == Op::Sub)
        return Bounds{a.lowest - b.highest, a.highest - b.lowest};
    if (b.lowest != b.highest)
        return std::nullopt;
    const bool is_exact = a.lowest == a.highest;
    if (op == Op::Mul && (is_exact || b.lowest.constant().value_or(-1) >= 0))
        return Bounds{a.lowest * b.lowest, a.highest * b.lowest};
    if (op != Op::FloorDiv || !is_exact)
        return std::nullopt;
    const Extent quotient = facts.quotient(a.lowest, b.lowest);
    return Bounds{quotient, quotient};
}

/// Of an i64 that is clipped or wrapped into an axis that may be too short for that.
std::optional<Clamp> clamp_of(const ExtentFacts& facts, Op op, const Bounds& a, const Bounds& b) {
    constexpr std::int64_t largest = 1 << 20;
    const auto is_small = [](const Extent& extent) { return has_small_terms(extent, largest); };
    const auto is_small_number = [&](const Extent& extent) {
        return extent.constant() && is_small(extent);
    };
    const Extent& limit = b.lowest;
    if (limit != b.highest || !is_small(limit))
        return std::nullopt;
    if (op == Op::Min && is_small_number(a.lowest))
        return Clamp{a.lowest.constant().value_or(0), limit, true};
    if (op == Op::Mod && facts.proves_nonnegative(limit))
        return Clamp{0, limit - 1, false};
    const std::optional<std::int64_t> number = limit.constant();
    if (number && op == Op::Max && is_small(a.highest))
        return Clamp{*number, a.highest, false};
    if (!number || !a.clamp || (op != Op::Add && op != Op::Sub))
        return std::nullopt;
    const std::int64_t shift = op == Op::Add ? *number : -*number;
    return Clamp{a.clamp->floor + shift, a.clamp->ceiling + shift, a.clamp->ceiling_wins};
}

/// Whether the values between the bounds could run past an end of i64, and so leave them.
bool may_wrap_between(const Bounds& bounds) {
    if (bounds.lowest == bounds.highest || (bounds.lowest.constant() && bounds.highest.constant()))
        return false;
    constexpr std::int64_t largest = std::int64_t{1} << 60;
    return !has_small_terms(bounds.lowest, largest) || !has_small_terms(bounds.highest, largest);
}

} // namespace

std::optional<Bounds> result_bounds(ExtentFacts& facts, Op op, ScalarType type, const Scalar& left,
                                    const Scalar& right) try {
    // A narrower type may wrap a sum, or an extent that adapts to it.
    const bool is_wide = type == ScalarType::I64 || facts.defining_signature;
    const auto known = [&](const Scalar& scalar) {
        const bool may_wrap = !is_wide && scalar.adapts && !scalar.value.is_constant();
        return (may_wrap ? std::nullopt : bounds_of(scalar))
            .value_or(Bounds{unknown_low, unknown_high});
    };
    if (!is_integer(type) || (type == ScalarType::U64 && !is_wide))
        return std::nullopt;
    const Bounds a = known(left);
    const Bounds b = known(right);
    std::optional<Bounds> bounds = clamped_bounds(facts, op, a, b);
    if (!bounds && is_wide && is_closed(a) && is_closed(b)) {
        bounds = arithmetic_bounds(facts, op, a, b);
        bounds = bounds && may_wrap_between(*bounds) ? std::nullopt : bounds;
    }
    const bool is_index = type == ScalarType::I64 && !(left.adapts && right.adapts);
    if (const auto clamp = is_index ? clamp_of(facts, op, a, b) : std::nullopt) {
        bounds = bounds.value_or(Bounds{unknown_low, unknown_high});
        bounds->clamp = clamp;
    }
    return bounds;
} catch (const std::overflow_error&) {
    return std::nullopt;
}

std::optional<Bounds> range_bounds(const Scalar& begin, const Scalar& end) try {
    const std::optional<Bounds> first = bounds_of(begin);
    const std::optional<Bounds> last = bounds_of(end);
    return first && last ? std::optional(Bounds{first->lowest, last->highest - 1}) : std::nullopt;
} catch (const std::overflow_error&) {
    return std::nullopt;
}

Scalar either(const ExtentFacts& facts, Value value, const Scalar& a, const Scalar& b) {
    Scalar result{std::move(value), a.adapts && b.adapts, std::nullopt};
    const std::optional<Bounds> first = bounds_of(a);
    const std::optional<Bounds> second = bounds_of(b);
    if (first && second && is_integer(result.value.element()))
        result.bounds = Bounds{wider(facts, first->lowest, second->lowest, unknown_low),
                               wider(facts, first->highest, second->highest, unknown_high)};
    return result;
}

} // namespace kiln::frontend
