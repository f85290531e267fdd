// The elements that `x[..]` picks, by NumPy's rules for slices, new axes and arrays of indices.
#pragma once

#include "frontend/lower/slices.h"
#include "frontend/lower/views.h"

namespace kiln::frontend {

struct NewAxis {};
struct Ellipsis {};
using Selector = std::variant<Subscript, Slice, NewAxis, Ellipsis>;

struct Selection {
    ir::Shape shape;
    Locate locate;
    ir::Fills fills = ir::Fills::Part;
    /// The leading axes, up to the last of the index arrays, along which an element may repeat.
    std::size_t irregular_axes = 0;
};

/// Makes whatever checks keep it inside `operand`.
Selection selection_of(Context& cx, const Operand& operand, std::vector<Selector> selectors);

/// `operand[indices]`, for one use that takes the indices in order. Where no `mut` argument could
/// be left half written, `locate` checks each one, which saves a pass over them all.
Selection scattered_selection(Context& cx, const Operand& operand, const Operand& indices);

Operand selected(Context& cx, const Operand& operand, const Selection& selection);

} // namespace kiln::frontend
