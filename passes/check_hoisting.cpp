// Moves checks and allocations ahead of the first write, so that a failed call has changed nothing.
//
//   walk { store(x, ..) }  check(n > 0)   =>   check(n > 0)  walk { store(x, ..) }
//
// They keep their order. If one needs what was written, the runtime gives the kernel a copy.
#include "ir/footprint.h"
#include "ir/traversal.h"
#include "passes/passes.h"
#include "passes/reordering.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

bool can_fail(const Node& node) {
    return any_node(node, [](const Node& inner) {
        return inner.is<Check>() || (inner.is<Allocate>() && !is_on_stack(inner.result().type()));
    });
}

/// Which of the nodes can run before all those that store, up to the last that can fail.
std::vector<bool> find_early(const std::vector<Node>& nodes) {
    std::vector<bool> early;
    std::size_t wanted = 0;
    ValueSet late;
    for (const Node& node : nodes) {
        const Values written = written_buffers(node);
        const bool is_early = written.empty() && !uses_any(node, late);
        const bool has_effect = node.is<Bind>() || can_fail(node);
        if (has_effect && !is_early)
            break;
        early.push_back(is_early);
        wanted = has_effect ? early.size() : wanted;
        if (is_early)
            continue;
        late.insert(node.results.begin(), node.results.end());
        late.insert(written.begin(), written.end());
    }
    early.resize(wanted);
    early.resize(nodes.size(), false);
    return early;
}

} // namespace

void run_check_hoisting(Function& function, const Target& /*target*/) {
    if (std::ranges::none_of(function.signature.parameters, &Port::is_mut))
        return;
    move_to_front(function.body.nodes, find_early(function.body.nodes));
}

} // namespace kiln::passes
