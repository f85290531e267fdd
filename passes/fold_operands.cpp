// Keeps the reference path from storing what only a fold needs.
//
//   cube = sweep [k, m, n] { a[i, k] * b[k, j] }  sum(cube, axis=0)   =>   the sum of the products
//
// Only what is computed from a broadcast or from windows is inlined, since only that can be far
// larger than the arguments.
#include "ir/traversal.h"
#include "passes/fusion/rules.h"
#include "passes/passes.h"

namespace kiln::passes {

void run_fold_operands(ir::Function& function, const ir::Target& /*target*/) {
    ir::for_each_region(function.body,
                        [](ir::Region& region) { inline_producers(region, Readers::Folds); });
}

} // namespace kiln::passes
