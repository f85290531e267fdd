// What the ranks of a distributed call send each other, in the order that they do.
#include "driver/explanation.h"
#include "ir/sharing.h"
#include "ir/traversal.h"
#include "passes/ranks/routines.h"

#include <llvm/ADT/StringExtras.h>

namespace kiln::driver {
namespace {

using namespace ir;

std::string counted(std::size_t count, const std::string& noun) {
    return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string exchange_of(const Node& node) {
    if (const auto* walk = node.as<Walk>();
        walk != nullptr && walk->is_shared && !walk->folds.empty())
        return "one allreduce joins the partial results of " + counted(walk->folds.size(), "fold");
    if (const auto* pairs = node.as<PairSums>(); pairs != nullptr && pairs->is_shared)
        return "the ranks gather " +
               counted(pairs->terms.reads + pairs->terms.sums.size(), "column") + ", and pass " +
               counted(pairs->terms.sums.size(), "sum") + " round a ring";
    if (passes::all_ranks_go_on.is_called_by(node))
        return "one allreduce makes sure that no rank has failed";
    return "";
}

void add_exchanges(const Region& region, const Diagnostics& sources, bool is_repeated,
                   std::vector<std::string>& steps) {
    for (const Node& node : region.nodes) {
        if (const std::string exchange = exchange_of(node); !exchange.empty())
            steps.push_back("line " + std::to_string(sources.line_of(node.location)) + ": " +
                            exchange + (is_repeated ? ", on every step" : ""));
        for (const Region& inner : node.regions)
            add_exchanges(inner, sources, is_repeated || node.is<Loop>(), steps);
    }
}

} // namespace

std::vector<std::string> explain_communication(const Function& function,
                                               const Diagnostics& sources) {
    const Symbol symbol = *shared_symbol(function.signature);
    std::vector<std::string> shared;
    for (const Port& port : function.signature.parameters)
        if (mentions(port.shape, symbol))
            shared.push_back(port.name);
    std::vector<std::string> steps = {"each passes its share of " + llvm::join(shared, ", ") +
                                      ", and one allreduce adds up their lengths"};
    add_exchanges(function.body, sources, false, steps);
    return steps;
}

} // namespace kiln::driver
