// What `kiln explain` reports: the walks over the data on the fast path, and why they are apart.
#pragma once

#include "ir/function.h"

namespace kiln::driver {

struct Explanation {
    struct Loop {
        std::vector<std::string> ops;
        std::vector<int> lines;
        ir::Origins origins;
        std::string count; // of elements; empty for a loop in index order
        std::string order;
        std::string sharing; // among the threads of a GPU; empty for a CPU
        int lanes = 0;       // 0 if it is not vectorised
        int vectors = 0;
        bool threaded = false;
        bool holds_steps = false; // each element runs an inner loop
        bool is_repeated = false; // it stands in a loop
    };
    struct Temporary {
        std::string name;
        std::string type;
        int line = 0;
    };

    std::string name;
    std::vector<std::string> type_arguments;
    std::vector<Loop> loops;
    std::vector<Temporary> temporaries;
    std::vector<std::string> notes;
    std::vector<std::string> communication; // among the ranks of a distributed call
    std::string refusal;                    // of such a call
};

struct PlanExplanation {
    struct Kept {
        std::string name;
        std::string type;
        std::string bytes; // in the kernel's extents
        bool is_panels = false;
    };

    Explanation prepare;
    std::vector<Kept> state; // its arrays
    Explanation run;
};

struct KernelExplanation {
    Explanation direct;
    std::optional<PlanExplanation> plan;
};

/// Arrays of structs are what most callers pass, so reports describe the code for those.
ir::Target usual_target(const ir::Function& function, const ir::Isa& isa);

/// `function` has been through every pass of the fast path.
Explanation explain(const ir::Function& function, const ir::Diagnostics& sources,
                    const ir::Isa& isa);

/// `function` was compiled for several ranks.
std::vector<std::string> explain_communication(const ir::Function& function,
                                               const ir::Diagnostics& sources);

/// `panels` are positions in `state`.
std::vector<PlanExplanation::Kept> explain_state(const std::vector<ir::Port>& state,
                                                 const std::vector<int>& panels);

/// Two lines, of which the second is indented by a little more than `indent`.
std::string loop_text(const Explanation::Loop& loop, const std::string& indent);
std::string to_text(const std::vector<KernelExplanation>& kernels, std::string_view isa);
std::string to_json(const std::vector<KernelExplanation>& kernels, std::string_view isa);

} // namespace kiln::driver
