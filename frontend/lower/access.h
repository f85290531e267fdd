// Fields and elements: reading one, and making a copy with one replaced.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

std::vector<std::string> member_names(const Context& cx, const Operand& operand);
Operand member_of(Context& cx, const Operand& operand, const std::string& name);
/// `value` has the type of that member.
Operand with_member(Context& cx, const Operand& operand, const std::string& name,
                    const Operand& value);

struct Subscript {
    Operand value;
    bool is_literal = false; // only then may it count from the end
};

/// Whether it is a negative literal.
bool counts_from_end(const Subscript& subscript);

void require_named_axis(Context& cx, const ir::Extent& extent);
[[noreturn]] void fail_index_count(Context& cx, const Operand& operand, std::size_t given);
bool is_surely_in_range(const Context& cx, const Scalar& index, const ir::Extent& extent);

Value checked_index(Context& cx, const Subscript& subscript, const ir::Extent& extent);
/// Positions that are in range, after whatever checks that takes.
Values checked_indices(Context& cx, const Operand& operand,
                       const std::vector<Subscript>& subscripts);

/// There may be fewer indices than axes.
Operand element_of(Context& cx, const Operand& operand, const Values& indices);
/// `value` has the type of that element. Only an array in scalars takes a row.
Operand with_element(Context& cx, const Operand& operand, const Values& indices,
                     const Operand& value);

/// The values that `operand` gives the fields of records with the axes `outer`.
Values field_values(Context& cx, const Operand& operand, const ir::Shape& outer);

} // namespace kiln::frontend
