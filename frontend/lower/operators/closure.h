// A `fn(v) { }`, with the values that were in scope where it is written. Each call inlines it.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend::linear {

struct Closure {
    std::shared_ptr<const ast::Function> function;
    Frame scope;
    ir::Extent from; // the length of the vector that it takes
    ir::Extent to;   // and of the one that it gives
    int region = 0;  // where it was made
    bool per_element = false;
    bool is_checked = false;
};

/// Of a `fn(v) { }`, or of the name of a function.
std::shared_ptr<Closure> closure_of(Context& cx, const ast::Expression& written,
                                    const ir::Extent& from, const ir::Extent& to);

/// The result has the vector's type.
Operand call_closure(Context& cx, Closure& closure, const Operand& vector);

/// Reports the errors that a call with a vector of that type would, and leaves no code.
void check_closure(Context& cx, Closure& closure, ScalarType type);

/// Ends the scope of `cx.closures` from `first` on. Any that nothing has applied must be fit for
/// f32 or for f64.
void check_unapplied_closures(Context& cx, std::size_t first);

} // namespace kiln::frontend::linear
