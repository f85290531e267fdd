// Adds what the ranks exchange besides the results of folds.
//
//   pair_sums shared (x, v)   =>   gather(x, all_x)  gather(v, all_v)
//                                  pair_sums shared (all_x, all_v)  copy_share(all_v, v)
//   allocate  walk { store }  =>   allocate  check(all_ranks_go_on())  walk { store }
//
// The ranks agree to go on after whatever may fail on some of them alone, before they next write or
// wait for each other.
#include "ir/builder.h"
#include "ir/footprint.h"
#include "ir/traversal.h"
#include "passes/passes.h"
#include "passes/ranks/routines.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

bool has_shared_work(const Node& outer) {
    return any_node(outer, [&](const Node& node) {
        return (node.is<Walk>() && node.as<Walk>()->is_shared) ||
               (node.is<PairSums>() && node.as<PairSums>()->is_shared);
    });
}

bool may_fail_alone(const Node& outer) {
    return any_node(outer, [&](const Node& node) {
        return node.is<Intrinsic>() || (node.is<Allocate>() && !is_on_stack(node.result().type()));
    });
}

class Exchanger {
public:
    explicit Exchanger(Location kernel) { builder_.location = kernel; }

    Region rewrite(Region region, bool is_unsure) {
        builder_.open(region.parameters);
        ValueSet of_one_rank;
        for (Node& node : region.nodes) {
            builder_.location = node.location;
            const bool is_report = node.is<If>() && of_one_rank.contains(node.operands[0]);
            const bool has_own_order = !is_report && (node.is<Loop>() || node.is<If>());
            const bool may_fail = is_report || may_fail_alone(node);
            if (is_unsure && !is_report &&
                (has_shared_work(node) || !written_buffers(node).empty() ||
                 (has_own_order && may_fail))) {
                agree();
                is_unsure = false;
            }
            if (is_in_share.is_called_by(node))
                of_one_rank.insert(node.result());
            if (has_own_order)
                for (Region& inner : node.regions)
                    inner = rewrite(std::move(inner), false);
            else
                is_unsure |= may_fail;
            add(std::move(node));
        }
        if (is_unsure)
            agree();
        return builder_.close(region.yields);
    }

    /// They come first, where a failure has nothing to undo.
    std::vector<Node> whole_columns;

private:
    void agree() {
        builder_.check(builder_.make(all_ranks_go_on.call(), {}, Type::scalar(ScalarType::Bool)),
                       {KILN_ERROR_VALUE, {""}});
    }

    void add(Node node) {
        const auto* pairs = node.as<PairSums>();
        if (pairs == nullptr || !pairs->is_shared) {
            builder_.append(std::move(node));
            return;
        }
        const std::size_t reads = pairs->terms.reads;
        const Values shared(node.operands.begin(),
                            node.operands.begin() +
                                static_cast<std::ptrdiff_t>(reads + pairs->terms.sums.size()));
        const Value count = builder_.extent(shared[0].type().shape[0]);
        Values wholes;
        for (const auto [column, operand] : llvm::zip(shared, node.operands)) {
            operand = wholes.emplace_back(column.type(), "all_" + column.name());
            whole_columns.push_back({Allocate{}, {}, {}, {operand}, node.location});
            builder_.make(gather_column.call(), {column, count, operand});
        }
        builder_.append(std::move(node));
        for (std::size_t i = reads; i < shared.size(); ++i)
            builder_.make(copy_share.call(), {wholes[i], count, shared[i]});
    }

    Builder builder_;
};

} // namespace

void run_exchanges(Function& function, const Target& /*target*/) {
    Exchanger exchanger(function.location);
    // The guards and the allocation of results come before the body.
    function.body = exchanger.rewrite(std::move(function.body), true);
    function.body.nodes.insert_range(function.body.nodes.begin(), exchanger.whole_columns);
}

} // namespace kiln::passes
