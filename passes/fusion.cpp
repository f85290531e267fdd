// Makes as few walks over the data as the contracts allow, from the innermost region outwards.
// A fold that may reassociate is a sweep, and so fuses; an exact one is a loop, and does not.
#include "ir/traversal.h"
#include "passes/fusion/rules.h"
#include "passes/passes.h"

namespace kiln::passes {

void run_fusion(ir::Function& function, const ir::Target& target) {
    // A loop in order is the slowest place on a GPU.
    const Readers readers = target.is_cuda() ? Readers::Sweeps : Readers::SweepsAndLoops;
    ir::for_each_region(function.body, [&](ir::Region& region) {
        interchange_loops(region);
        inline_producers(region, readers);
        merge_siblings(region);
    });
    // Fused bodies repeat each other's work, which copying them shares.
    ir::rewrite_with<ir::Rewriter>(function.body);
}

} // namespace kiln::passes
