// Every pass. Each lives in the file of its name, which says what it does.
// Only `contracts` may change a bit of a result.
#pragma once

#include "ir/function.h"
#include "ir/target.h"

namespace kiln::passes {

// On the array IR
void run_unroll(ir::Function& function, const ir::Target& target);
void run_pairs(ir::Function& function, const ir::Target& target);
void run_contracts(ir::Function& function, const ir::Target& target);
void run_check_extraction(ir::Function& function, const ir::Target& target);
void run_fold_operands(ir::Function& function, const ir::Target& target);
void run_pair_loops(ir::Function& function, const ir::Target& target);
void run_small_systems(ir::Function& function, const ir::Target& target);
void run_dead_fills(ir::Function& function, const ir::Target& target);
void run_fusion(ir::Function& function, const ir::Target& target);
void run_bins(ir::Function& function, const ir::Target& target);
void run_overlaps(ir::Function& function, const ir::Target& target);
void run_buffers(ir::Function& function, const ir::Target& target);

// On the loop IR
void run_products(ir::Function& function, const ir::Target& target);
void run_time_tiles(ir::Function& function, const ir::Target& target);
void run_bands(ir::Function& function, const ir::Target& target);
void run_scatters(ir::Function& function, const ir::Target& target);
void run_index_strips(ir::Function& function, const ir::Target& target);
void run_repacking(ir::Function& function, const ir::Target& target);
void run_row_blocks(ir::Function& function, const ir::Target& target);
void run_check_hoisting(ir::Function& function, const ir::Target& target);
void run_long_steps(ir::Function& function, const ir::Target& target);
void run_nests(ir::Function& function, const ir::Target& target);
void run_forwarding(ir::Function& function, const ir::Target& target);
void run_narrowing(ir::Function& function, const ir::Target& target);
void run_interior(ir::Function& function, const ir::Target& target);
void run_vectorize(ir::Function& function, const ir::Target& target);
void run_pipelining(ir::Function& function, const ir::Target& target);
void run_schedule(ir::Function& function, const ir::Target& target);
void run_jamming(ir::Function& function, const ir::Target& target);

// On the loop IR, for a GPU; these are in device/
void run_device_products(ir::Function& function, const ir::Target& target);
void run_device_folds(ir::Function& function, const ir::Target& target);
void run_device_rows(ir::Function& function, const ir::Target& target);
void run_device_nests(ir::Function& function, const ir::Target& target);
void run_device_launches(ir::Function& function, const ir::Target& target);
void run_device_loads(ir::Function& function, const ir::Target& target);

// On the loop IR, for several ranks; these are in ranks/
void run_shares(ir::Function& function, const ir::Target& target);
void run_exchanges(ir::Function& function, const ir::Target& target);

// On either
void run_dead_code(ir::Function& function, const ir::Target& target);
void run_invariants(ir::Function& function, const ir::Target& target);

} // namespace kiln::passes
