// Splits a sweep that fills many bins into several that each fill a few.
//
//   a, b = sweep Sum[1000], Sum[1000] { .. }   =>   a = sweep Sum[1000] { .. }
//                                                   b = sweep Sum[1000] { .. }
//
// Every level of a fold's tree keeps its bins on the stack, which those of a whole stencil of
// updates would overflow. Each copy starts whole, and loses what it does not give as dead code.
#include "ir/rewriter.h"
#include "ir/traversal.h"
#include "passes/passes.h"

namespace kiln::passes {
namespace {

using namespace ir;

constexpr std::int64_t max_bin_bytes = 16 << 10;

class BinSplitter : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Values rewrite(const Node& node) override {
        Values latest = copy(node);
        const auto* sweep = node.as<Sweep>();
        if (sweep == nullptr)
            return latest;
        Values folded;
        std::int64_t taken = 0;
        for (const auto [fold, result] : llvm::zip(sweep->folds, node.results)) {
            const std::int64_t bytes = fold.bins * size_of(result.element());
            if (taken + bytes > max_bin_bytes) {
                latest = copy(node);
                taken = 0;
            }
            taken += bytes;
            folded.push_back(latest[folded.size()]);
        }
        // The arrays come from the last copy, which may then write them in place.
        return join(folded, std::span(latest).subspan(folded.size()));
    }
};

} // namespace

void run_bins(Function& function, const Target& /*target*/) {
    if (contains<Binned>(function.body))
        rewrite_with<BinSplitter>(function.body);
}

} // namespace kiln::passes
