// The guards on ranks and extents.
#include "kiln/core/guards.h"
#include "kiln/core/memory.h"

#include <algorithm>
#include <utility>

namespace kiln::rt {
namespace {

using Kind = Formula::Kind;

std::span<const i64> shape_of(const kiln_array& array) {
    return {array.extents, array.rank};
}

/// The axes of an argument that `...` stands for.
std::span<const i64> batch_of(const Call& call, i32 slot) {
    const kiln_array& array = *call.arguments[slot].array;
    return shape_of(array).first(static_cast<std::size_t>(array.rank - call.slots[slot].rank));
}

const char* text_of(const Call& call, i32 entry) {
    return std::ranges::find(call.context.kernel.formulas, entry, &Formula::entry)->text;
}

void append_declared_shape(const Call& call, const Slot& slot) {
    Message& message = call.context.message << (slot.batched ? "[..." : "[");
    for (i32 axis = 0; axis < std::min(slot.rank, KILN_MAX_RANK); ++axis)
        message << (axis > 0 || slot.batched ? ", " : "") << text_of(call, slot.shape[axis]);
    message << "]";
}

/// Such as " (n = 3 from x, k = 2)".
void append_symbols(const Call& call, const Formula* end) {
    Message& message = call.context.message;
    bool any = false;
    for (const Formula& formula : std::span(call.context.kernel.formulas.begin(), end)) {
        if (formula.kind != Kind::Axis && formula.kind != Kind::Parameter)
            continue;
        message << (std::exchange(any, true) ? ", " : " (") << formula.text << " = "
                << call.extents[formula.entry];
        if (formula.kind == Kind::Axis)
            message << " from " << call.slots[formula.a].name;
    }
    message << (any ? ")" : "");
}

[[gnu::cold, gnu::noinline]] kiln_status refuse_rank(const Call& call, i32 i) {
    const Slot& slot = call.slots[i];
    const kiln_array& array = *call.arguments[i].array;
    Message& message = call.context.error() << slot.name << " must have rank ";
    if (array.rank > KILN_MAX_RANK) {
        message << KILN_MAX_RANK << " or less, got rank " << array.rank;
        return KILN_ERROR_VALUE;
    }
    message << slot.rank << (slot.batched ? " or more" : "") << ", as in ";
    append_declared_shape(call, slot);
    message << ", got rank " << array.rank << " with shape " << shape_of(array);
    return KILN_ERROR_VALUE;
}

[[gnu::cold, gnu::noinline]] kiln_status refuse_shape(const Call& call, i32 i) {
    Message& message = call.context.error() << call.slots[i].name << " must have shape ";
    append_declared_shape(call, call.slots[i]);
    message << " = " << call.shape(i).span() << ", got " << shape_of(*call.arguments[i].array);
    append_symbols(call, call.context.kernel.formulas.end());
    return KILN_ERROR_VALUE;
}

[[gnu::cold, gnu::noinline]] kiln_status refuse_negative(const Call& call, i32 slot, i32 entry) {
    call.context.error() << "needs " << text_of(call, entry) << " >= 0 for the shape of "
                         << call.slots[slot].name << ", got " << call.extents[entry];
    append_symbols(call, call.context.kernel.formulas.end());
    return KILN_ERROR_VALUE;
}

[[gnu::cold, gnu::noinline]] kiln_status refuse_overflow(const Call& call, const Formula& formula) {
    call.context.error() << "the extent " << formula.text << " overflows i64";
    append_symbols(call, &formula);
    return KILN_ERROR_VALUE;
}

[[gnu::cold, gnu::noinline]] kiln_status refuse_batch(const Call& call, i32 slot) {
    Message& message = call.context.error()
                       << "the leading axes must "
                       << (call.context.kernel.broadcasts ? "broadcast together" : "be equal");
    const char* separator = ", got ";
    for (i32 i = 0; i <= slot; ++i)
        if (call.slots[i].batched)
            message << std::exchange(separator, " and ") << batch_of(call, i) << " from "
                    << call.slots[i].name;
    return KILN_ERROR_VALUE;
}

bool equal(std::span<const i64> a, std::span<const i64> b) {
    // With a predicate, this is a short loop and no call of memcmp.
    return std::ranges::equal(a, b, [](i64 x, i64 y) { return x == y; });
}

/// NumPy's rule.
[[gnu::noinline]] bool broadcast_with(Shape& batch, std::span<const i64> other) {
    const i32 added = std::max(0, static_cast<i32>(other.size()) - batch.rank);
    batch.rank += added;
    for (i32 axis = batch.rank; axis-- > 0;)
        batch.extents[axis] = axis >= added ? batch.extents[axis - added] : 1;
    i64* extent = batch.extents + batch.rank - other.size();
    for (const i64 given : other) {
        if (given != 1 && *extent != 1 && given != *extent)
            return false;
        *extent = given != 1 ? given : *extent;
        ++extent;
    }
    return true;
}

kiln_status check_ranks_and_find_batch(Call& call) {
    bool is_first = true;
    for (i32 i = 0; i < call.slots.size; ++i) {
        const Slot& slot = call.slots[i];
        const kiln_array* array = call.arguments[i].array;
        if (array == nullptr)
            continue;
        if (array->rank < slot.rank || array->rank > KILN_MAX_RANK ||
            (array->rank != slot.rank && !slot.batched))
            return refuse_rank(call, i);
        for (const i64 extent : shape_of(*array))
            if (extent < 0)
                return call.context.fail(KILN_ERROR_VALUE, slot.name,
                                         " has a negative extent: ", shape_of(*array));
        if (!slot.batched || slot.role == Role::Result)
            continue;
        const std::span<const i64> leading = batch_of(call, i);
        if (std::exchange(is_first, false)) {
            for (const i64 extent : leading)
                call.batch.extents[call.batch.rank++] = extent;
        } else if (!equal(call.batch.span(), leading) &&
                   !(call.context.kernel.broadcasts && broadcast_with(call.batch, leading))) {
            return refuse_batch(call, i);
        }
    }
    return KILN_OK;
}

/// Multiplies extents. As in NumPy, a zero among them does not excuse an overflow of the others.
class Count {
public:
    void times(i64 extent) {
        empty_ |= extent == 0;
        overflowed_ |= __builtin_mul_overflow(product_, std::max<i64>(extent, 1), &product_);
    }
    bool too_large() const { return overflowed_ || product_ > max_bytes; }
    i64 value() const { return empty_ ? 0 : product_; }

private:
    i64 product_ = 1;
    bool empty_ = false;
    bool overflowed_ = false;
};

/// As `div` in the language.
bool floor_divide(i64 dividend, i64 divisor, i64& quotient) {
    if (divisor == 0 || divisor == -1)
        return !__builtin_mul_overflow(dividend, divisor, &quotient);
    quotient = dividend / divisor;
    quotient -= dividend % divisor != 0 && (dividend < 0) != (divisor < 0) ? 1 : 0;
    return true;
}

/// False on overflow.
bool evaluate(const Call& call, const Formula& formula) {
    const i64* values = call.extents;
    i64& value = call.extents[formula.entry];
    const i64 a = formula.a;
    const i64 b = formula.b;
    switch (formula.kind) {
    case Kind::Batch: value = call.batch_count; return true;
    case Kind::Constant: value = a; return true;
    case Kind::Axis: {
        const kiln_array& array = *call.arguments[a].array;
        value = array.extents[array.rank - call.slots[a].rank + b];
        return true;
    }
    case Kind::Parameter: {
        const kiln_dtype dtype = call.instance->dtypes[a];
        value = scalar_at(&call.arguments[a].scalar, dtype).value.i;
        return value >= 0 || dtype != KILN_U64;
    }
    case Kind::Sum: return !__builtin_add_overflow(values[a], values[b], &value);
    case Kind::Product: return !__builtin_mul_overflow(values[a], values[b], &value);
    case Kind::Quotient: return floor_divide(values[a], values[b], value);
    }
    return false;
}

kiln_status check_extents(Call& call, i32 i, Count count) {
    const Slot& slot = call.slots[i];
    const kiln_array* array = call.arguments[i].array;
    const i32 rank = slot.rank + (slot.batched ? call.batch.rank : 0);
    if (rank > KILN_MAX_RANK)
        return call.context.fail(KILN_ERROR_VALUE, slot.name, " would have rank ", rank,
                                 ", and the limit is ", KILN_MAX_RANK);
    bool matches = true;
    for (i32 axis = 0; axis < slot.rank; ++axis) {
        const i64 extent = call.extents[slot.shape[axis]];
        if (extent < 0)
            return refuse_negative(call, i, slot.shape[axis]);
        matches &= array == nullptr || array->extents[array->rank - slot.rank + axis] == extent;
        count.times(extent);
    }
    if (array != nullptr && slot.batched && is_output_array(slot))
        matches &= equal(batch_of(call, i), call.batch.span());
    if (!matches)
        return refuse_shape(call, i);
    if (count.too_large())
        return call.context.fail(KILN_ERROR_VALUE, slot.name,
                                 " would have too many elements: ", call.shape(i).span());
    call.arguments[i].count = count.value();
    return KILN_OK;
}

} // namespace

[[gnu::flatten]] kiln_status check_shapes(Call& call) {
    if (const kiln_status status = check_ranks_and_find_batch(call))
        return status;
    Count batch;
    for (const i64 extent : call.batch.span())
        batch.times(extent);
    if (batch.too_large())
        return call.context.fail(KILN_ERROR_VALUE,
                                 "the leading axes have too many elements: ", call.batch.span());
    call.batch_count = batch.value();
    for (const Formula& formula : call.context.kernel.formulas)
        if (!evaluate(call, formula))
            return refuse_overflow(call, formula);
    for (i32 i = 0; i < call.slots.size; ++i)
        if (is_array(call.slots[i]))
            if (const kiln_status status =
                    check_extents(call, i, call.slots[i].batched ? batch : Count()))
                return status;
    return KILN_OK;
}

} // namespace kiln::rt
