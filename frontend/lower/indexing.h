// `x[..]` in the source, as a value and as a place.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

Operand lower_index(Context& cx, const ast::Expression& index);

/// The checked subscripts of `index`, which must all be integers, and apply to `indexed`.
Values lower_indices(Context& cx, const ast::Expression& index, const Operand& indexed);

/// `update_place` for a place that ends in brackets.
void update_indexed(Context& cx, const ast::Expression& index,
                    llvm::function_ref<Operand(const Operand&)> update);

/// Evaluates the subscripts of a place once. For as long as this lives, reading the place and then
/// writing it reach the same elements, whatever a call changes in between.
class FixedPlace {
public:
    FixedPlace(Context& cx, const ast::Expression& place);
    FixedPlace(const FixedPlace&) = delete;
    FixedPlace& operator=(const FixedPlace&) = delete;
    ~FixedPlace();

private:
    Frame& frame_;
    std::vector<const ast::Expression*> subscripts_;
};

/// Whether it is `None`, and the program has not given that name a meaning.
bool is_none(Context& cx, const ast::Expression& expression);

} // namespace kiln::frontend
