// How large code becomes once its calls are inlined, found without making all of that code.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

/// Counts on the syntax tree, which leaves out the elements of unrolled arrays. Reports the first
/// function or program that is too large and throws LimitError, or else gives what inlining adds
/// to them all.
std::size_t check_inlined_sizes(const Sources& sources, ir::Diagnostics& diagnostics);

/// A lowering that only counts, and whose code is thrown away. Calls that are alike are inlined
/// once, so it reaches the limit at once where real lowering would take seconds.
class Rehearsal {
public:
    Operands call(Context& cx, const ast::Function& callee, const Operands& arguments,
                  llvm::function_ref<Operands()> inline_body);

private:
    /// The callee, whether the code is per element, and the arguments' types and constants.
    using Likeness = std::tuple<const ast::Function*, bool, std::string>;
    struct Outcome {
        Operands results;
        std::size_t expressions = 0;
    };
    std::map<Likeness, Outcome> outcomes_;
};

[[noreturn]] void refuse_inlining(ir::Diagnostics& diagnostics, ir::Location location);

} // namespace kiln::frontend
