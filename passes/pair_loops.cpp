// Spells pair sums out as the plain double loop, for the reference path.
//
//   pair_sums(x, v) { s, o }   =>   for i { for j > i { v[i] += s  v[j] += o } }
#include "ir/rewriter.h"
#include "passes/pairs/double_loop.h"
#include "passes/passes.h"

namespace kiln::passes {
namespace {

using namespace ir;

class Expander : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Values rewrite(const Node& node) override {
        const auto* pairs = node.as<PairSums>();
        if (pairs == nullptr)
            return copy(node);
        const Values fields = double_loop(
            builder(), {false, pairs->origins, {}}, mapped(node.operands), node.operands.size(),
            [&](const Values& arguments) { return add_terms(node, arguments); });
        return {fields.end() - std::ssize(node.results), fields.end()};
    }

    Values add_terms(const Node& node, const Values& arguments) {
        const PairTerms& pairs = *node.pair_terms();
        const std::size_t fields = node.operands.size();
        Values cells(arguments.begin() + 2, arguments.end());
        Values reads = {arguments[0], arguments[1]};
        for (std::size_t field = 0; field < pairs.reads; ++field)
            reads = join(reads, Values{cells[field], cells[fields + field]});
        const Values terms = inline_region(node.body(), reads);
        auto term = terms.begin();
        for (std::size_t field = pairs.reads; const PairTerms::Sum& sum : pairs.sums) {
            for (std::size_t k = 0; k < 2 * sum.terms; ++k) {
                Value& cell = cells[field + k % 2 * fields];
                cell = builder().apply(operation_of(sum.combiner, cell.element()), {cell, *term++});
            }
            ++field;
        }
        return cells;
    }
};

} // namespace

void run_pair_loops(Function& function, const Target& /*target*/) {
    rewrite_with<Expander>(function.body);
}

} // namespace kiln::passes
