// The part of generated source that follows the kernel bodies: guard tables and C functions.
#pragma once

#include "codegen/manifest.h"
#include "ir/signature.h"
#include "ir/target.h"

#include <map>

namespace kiln::codegen {

/// The qualified names of the rt::Body functions of one instance of a kernel.
struct Bodies {
    struct Fast {
        ir::Isa isa;
        ir::Layout layout;
        std::string function;
        std::map<int, unsigned> pitched_axes = {}; // by slot, as in rt::Slot
    };
    std::vector<Fast> fast; // only Layout::Columns if there is no record parameter
    std::string reference;  // empty if it was left out
    /// The fast code may fail after writing a `mut` argument, so it must be given a copy.
    bool fails_after_writing = false;
    /// The fast code may be run on any pieces of `...`, in any order.
    bool is_elementwise = false;
};

/// The two kernels that one instance of a kernel with `fixed` parameters is split into.
struct PlanBodies {
    struct Half {
        ir::Signature signature;
        Bodies bodies;
    };
    Half prepare;
    Half run;
    std::vector<int> panels; // as in rt::Halves
};

/// How a kernel runs on several ranks.
struct SharedBodies {
    std::string refusal; // why it cannot, in which case it has no bodies
    std::vector<Bodies> instances;
    std::int64_t partial_size = 0; // as in rt::Sharing
};

enum class MainFunction : std::uint8_t { None, Weak, Strong };

/// Prints, at global scope, the tables, the exported C functions and `kiln_get_module`.
/// `bodies[k][i]` belongs to `module.kernels[k].instances[i]`; all are in the namespace
/// `kiln_generated`, which is inside an unnamed one. `baseline` is what the reference bodies need.
/// `plans` is laid out likewise, and may be empty if no kernel has a plan. `shared` has an entry
/// for each kernel if the module is for several ranks.
std::string print_entry_points(const ir::ModuleInterface& module,
                               const std::vector<std::vector<Bodies>>& bodies,
                               const ir::Isa& baseline, MainFunction main,
                               const std::vector<std::vector<PlanBodies>>& plans = {},
                               const BriefExtents& brief = {},
                               const std::vector<SharedBodies>& shared = {});

} // namespace kiln::codegen
