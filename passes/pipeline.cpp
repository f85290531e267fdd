#include "passes/pipeline.h"

#include "ir/verifier.h"
#include "passes/passes.h"

#include <stdexcept>

namespace kiln::passes {
namespace {

/// The kinds of body, as bits.
enum RunsOn : std::uint8_t {
    Reference = 1,
    Process = 2,
    Ranks = 4,
    Gpu = 8,
    Cpu = Process | Ranks,
    Fast = Cpu | Gpu,
    All = Reference | Fast,
};

RunsOn kind_of(const ir::Target& target) {
    return target.is_reference     ? Reference
           : target.is_cuda()      ? Gpu
           : target.is_distributed ? Ranks
                                   : Process;
}

struct Pass {
    std::string_view name;
    void (*run)(ir::Function&, const ir::Target&);
    int runs_on;
};

constexpr Pass pipeline[] = {
    {"unroll", run_unroll, All},
    {"pairs", run_pairs, All},
    {"invariants", run_invariants, All},
    {"contracts", run_contracts, All},
    {"check-extraction", run_check_extraction, All},
    {"fold-operands", run_fold_operands, Reference},
    {"pair-loops", run_pair_loops, Reference},
    {"invariant-checks", run_invariants, Fast},
    {"small-systems", run_small_systems, Process},
    {"dead-fills", run_dead_fills, Process},
    {"fusion", run_fusion, Fast},
    {"fused-invariants", run_invariants, Fast},
    {"bins", run_bins, Reference | Cpu},
    {"overlaps", run_overlaps, All},
    {"buffers", run_buffers, All},
    {"shares", run_shares, Ranks},
    {"products", run_products, Cpu},
    {"time-tiles", run_time_tiles, Process},
    {"bands", run_bands, Process},
    {"repacking", run_repacking, Process},
    {"row-blocks", run_row_blocks, Process},
    {"device-products", run_device_products, Gpu},
    {"device-folds", run_device_folds, Gpu},
    {"device-rows", run_device_rows, Gpu},
    {"device-nests", run_device_nests, Gpu},
    {"scatters", run_scatters, Process},
    {"index-strips", run_index_strips, Process},
    {"check-hoisting", run_check_hoisting, Fast},
    {"long-steps", run_long_steps, Process},
    {"nests", run_nests, Cpu},
    {"forwarding", run_forwarding, Process},
    {"narrowing", run_narrowing, Cpu},
    {"interior", run_interior, Cpu},
    {"vectorize", run_vectorize, Cpu},
    {"index-invariants", run_invariants, Cpu},
    {"pipelining", run_pipelining, Cpu},
    {"schedule", run_schedule, Cpu},
    {"jamming", run_jamming, Process},
    {"exchanges", run_exchanges, Ranks},
    {"device-launches", run_device_launches, Gpu},
    {"device-loads", run_device_loads, Gpu},
};

/// Passes leave behind what they made unused, so that removing it is written once.
void finish(ir::Function& function, const ir::Target& target, std::string_view pass) {
    if (const std::optional<std::string> broken = ir::verify(function))
        throw std::logic_error("the pass `" + std::string(pass) + "` broke the IR of `" +
                               function.name + "`: " + *broken);
    run_dead_code(function, target);
}

} // namespace

ir::Function compile(ir::Function function, const ir::Target& target, std::string_view last) {
    std::string_view done = "lower";
    finish(function, target, done);
    for (const Pass& pass : pipeline) {
        if (done == last)
            break;
        done = pass.name;
        if ((pass.runs_on & kind_of(target)) == 0)
            continue;
        pass.run(function, target);
        finish(function, target, done);
    }
    return function;
}

std::vector<std::string> pass_names() {
    std::vector<std::string> names = {"lower"};
    for (const Pass& pass : pipeline)
        if ((pass.runs_on & Fast) != 0)
            names.emplace_back(pass.name);
    return names;
}

} // namespace kiln::passes
