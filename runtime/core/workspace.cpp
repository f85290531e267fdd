// Decides which arguments a route copies, makes the copies and writes them back.
#include "kiln/core/workspace.h"

#include "kiln/core/overlap.h"
#include "kiln/core/ranks.h"
#include "kiln/core/slots.h"

#include <algorithm>

namespace kiln::rt {
namespace {

bool is_struct_field(const Call& call, const Route& route, i32 slot) {
    return route.layout() == Layout::Structs && is_column(call.slots[slot]);
}

bool needs_own_copy(const Call& call, const Route& route, i32 slot) {
    const Role role = call.slots[slot].role;
    if (call.arguments[slot].array == nullptr)
        return false;
    if (role == Role::Input)
        return route.fast != nullptr && !call.fits(slot, route.layout());
    return (role == Role::Mutable ? route.copies_mutables : route.copies_results) ||
           !call.fits(slot, route.layout()) || overlapping_input(call, slot) >= 0;
}

/// Structs are copied whole or not at all, so their first column answers for the rest.
bool starts_copy(const Call& call, const Route& route, i32 slot) {
    if (!is_struct_field(call, route, slot))
        return needs_own_copy(call, route, slot);
    for (i32 i = slot; i < call.slots.size && call.slots[i].field.first_slot == slot; ++i)
        if (needs_own_copy(call, route, i))
            return true;
    return false;
}

/// The size of the copy that starts at a slot, or more than can be allocated.
i64 copy_size(const Call& call, const Route& route, i32 slot) {
    if (!is_struct_field(call, route, slot))
        return call.arguments[slot].count * size_of(call.dtype(slot));
    const Field& field = call.slots[slot].field;
    const Shape shape = call.shape(slot);
    i64 bytes = field.struct_size;
    for (i32 axis = 0; axis < shape.rank - field.rank; ++axis)
        if (__builtin_mul_overflow(bytes, shape.extents[axis], &bytes))
            return max_bytes + 1;
    return bytes;
}

Strided field_view(const Call& call, i32 slot, void* structs) {
    const Field& field = call.slots[slot].field;
    Strided view = dense_view(call, slot, static_cast<char*>(structs) + field.offset);
    const i32 outer_rank = view.rank - field.rank;
    std::copy_n(field.strides, field.rank, view.strides + outer_rank);
    i64 stride = field.struct_size;
    for (i32 axis = outer_rank; axis-- > 0;) {
        view.strides[axis] = stride;
        stride *= view.extents[axis];
    }
    return view;
}

} // namespace

i32 overlapping_input(const Call& call, i32 output) {
    for (i32 i = 0; call.spans_meet && i < call.slots.size; ++i)
        if (call.slots[i].role == Role::Input &&
            call.arguments[i].spans_meet(call.arguments[output]) &&
            overlap(call.view(i), call.view(output)))
            return i;
    return -1;
}

i64 copied_bytes(const Call& call, const Route& route) {
    i64 total = 0;
    for (i32 i = 0; i < call.slots.size; ++i)
        if (starts_copy(call, route, i))
            total = std::min(total + std::min(copy_size(call, route, i), max_bytes), max_bytes);
    return total;
}

Workspace::~Workspace() {
    if (owns_results_)
        free_results(call_, slots_, call_.slots.size);
    for (i32 i = 0; cells_ != nullptr && i < call_.slots.size; ++i)
        free_array(call_.context, cells_[i].allocation);
}

kiln_status Workspace::make_room(i32 slot) {
    Cell& cell = cells_[slot];
    const bool is_field = is_struct_field(call_, route_, slot);
    if (starts_copy(call_, route_, slot)) {
        const i64 bytes = copy_size(call_, route_, slot);
        cell.allocation = allocate_array(call_.context, bytes);
        if (cell.allocation == nullptr)
            return call_.context.fail(KILN_ERROR_MEMORY, "cannot allocate ", bytes,
                                      " bytes for a copy of ", call_.slots[slot].name);
    }
    void* data = cells_[is_field ? call_.slots[slot].field.first_slot : slot].allocation;
    if (data == nullptr)
        return KILN_OK;
    cell.is_copy = true;
    cell.view = is_field ? field_view(call_, slot, data) : dense_view(call_, slot, data);
    slots_[slot] = cell.view.data;
    return KILN_OK;
}

kiln_status Workspace::prepare() {
    const i32 count = call_.slots.size;
    storage_ = allocate_buffer(count * static_cast<i64>(sizeof(Cell) + sizeof(void*)));
    if (storage_ == nullptr)
        return call_.context.fail(KILN_ERROR_MEMORY, "out of memory");
    cells_ = reinterpret_cast<Cell*>(storage_.get());
    slots_ = reinterpret_cast<void**>(std::uninitialized_value_construct_n(cells_, count));
    if (const kiln_status status = fill_slots(call_, slots_))
        return status;
    owns_results_ = true;

    for (i32 i = 0; i < count; ++i) {
        const Role role = call_.slots[i].role;
        if (role == Role::ScalarResult) {
            slots_[i] = &cells_[i].scalar;
        } else if (role == Role::Input && route_.fast == nullptr) {
            cells_[i].view = call_.view(i);
            collapse({&cells_[i].view, 1});
            slots_[i] = &cells_[i].view;
        } else if (const kiln_status status = make_room(i)) {
            return status;
        }
        if (cells_[i].is_copy && role != Role::Result)
            copy_array(call_.context, cells_[i].view, call_.view(i));
    }
    return KILN_OK;
}

kiln_status Workspace::run() {
    if (const kiln_status status = prepare())
        return status;
    if (Ranks* ranks = call_.context.ranks)
        return ranks->run(call_, *route_.fast, slots_);
    const Body body = route_.fast != nullptr ? route_.fast->body : call_.instance->reference;
    return body({call_.extents, slots_, &call_.context});
}

Strided Workspace::written(i32 slot) const {
    return cells_[slot].is_copy ? cells_[slot].view : dense_view(call_, slot, slots_[slot]);
}

void Workspace::commit() {
    for (i32 i = 0; i < call_.slots.size; ++i)
        if (cells_[i].is_copy && is_output_array(call_.slots[i]))
            copy_array(call_.context, call_.view(i), cells_[i].view);
    publish_results(call_, slots_);
    owns_results_ = false;
}

} // namespace kiln::rt
