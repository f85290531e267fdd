#include "passes/row_blocks/plain.h"

#include "ir/traversal.h"
#include "passes/cost.h"
#include "passes/nests/lanes.h"
#include "passes/row_blocks/block_size.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// The steps before it wait for memory and the others leave it idle, so the step with the most
/// work per element fetches the next block.
Values prefetched_by(const IndexAlgebra& algebra, const Node& walk, const Chain& chain,
                     const Values& local) {
    const auto work = [&](const Node* link) {
        return link->as<Walk>()->domain.size() > chain.axes ? cost_of(link->body()) : 0;
    };
    Values buffers;
    if (!chain.has_loops() && work(&walk) > 0 && &walk == std::ranges::max(chain.walks, {}, work))
        std::ranges::copy_if(chain.footprint.buffers, std::back_inserter(buffers),
                             [&](const Value& buffer) {
                                 return !chain.footprint.strays.contains(buffer) &&
                                        !std::ranges::contains(local, buffer) &&
                                        algebra.unpitched(element_count(buffer.type().shape)) ==
                                            walk.as<Walk>()->count();
                             });
    return buffers;
}

/// Copies the links of a chain into a block, where the local buffers hold only that block's rows.
class BlockRewriter : public IndexRewriter {
public:
    BlockRewriter(Builder& builder, IndexAlgebra& algebra, const Chain& chain, const Block& block,
                  bool has_long_rows)
        : IndexRewriter(builder, algebra), chain_(chain), local_(block.local), first_(block.first),
          rows_(block.rows), has_long_rows_(has_long_rows) {
        for (const auto& [buffer, scratch] : block.scratch)
            map(buffer, scratch);
    }

private:
    /// Spares a walk the version of its own that it would get for short rows.
    Node with_lanes_along(Node walk) {
        algebra().learn(walk);
        if (walk.as<Walk>()->domain.size() == chain_.axes &&
            choose_lanes(algebra(), walk).inner_count)
            walk.as<Walk>()->spread = Spread::Threads;
        return walk;
    }

    Values rewrite(const Node& node) override {
        if (std::ranges::contains(chain_.walks, &node)) {
            restrict_to_rows(*this, has_long_rows_ ? with_lanes_along(node) : node, chain_.axes,
                             first_, rows_ + halo_of(chain_, node).value_or(0),
                             prefetched_by(algebra(), node, chain_, local_));
            return {};
        }
        if (node.is<Allocate>() && std::ranges::contains(local_, node.result()))
            return mapped(node.results);
        if (std::ranges::contains(chain_.links, &node) && steps_across_lanes(chain_, node)) {
            add_steps_in_lanes(node);
            return {};
        }
        if (std::ranges::contains(chain_.links, &node))
            counter_ = algebra().of(node.body().parameters[0]);
        if (counter_ && is_access(node))
            prefetch_next_step(node);
        return IndexRewriter::rewrite(node);
    }

    /// One walk over the few rows, with the loop inside it. The first such loop fetches the next
    /// block, a little on each step.
    void add_steps_in_lanes(const Node& loop) {
        Builder& b = builder();
        Values fetched;
        if (!std::exchange(has_fetched_, true))
            std::ranges::copy_if(chain_.footprint.buffers, std::back_inserter(fetched),
                                 [&](const Value& buffer) {
                                     const Part& part = chain_.footprint.parts.at(buffer);
                                     return part.reach == Reach::Row && part.stride != 1 &&
                                            !std::ranges::contains(local_, buffer);
                                 });
        b.walk({{rows_}, {}, Order::Any, {}}, [&](const Value& position) {
            const Extent row = algebra().position(position, rows_);
            const Values counter = twins(loop.body().parameters);
            map(loop.body().parameters, counter);
            b.open(counter);
            const Extent step =
                algebra().of(loop.body().parameters[0]) - algebra().of(loop.operands[0]);
            for (const Value& buffer : fetched)
                b.make(Prefetch{},
                       {buffer, build((first_ + rows_) * chain_.footprint.parts.at(buffer).stride +
                                      step * rows_ + row)});
            for (const Node& node : loop.body().nodes) {
                if (node.is<Walk>())
                    inline_at(node, first_ + row);
                else
                    inline_node(node);
            }
            return b.loop({}, mapped(loop.operands[0]), mapped(loop.operands[1]), {}, b.close());
        });
    }

    /// The hardware would go on along the row, into the strip of another thread.
    void prefetch_next_step(const Node& access) {
        const Value& buffer = access.operands[0];
        const bool is_reread = access.is<Load>() && chain_.footprint.written.contains(buffer);
        if (chain_.footprint.parts.at(buffer).reach != Reach::Column || is_reread)
            return;
        const Extent position = algebra().of(access.operands[1]);
        if (const Extent next = position.substituted(*counter_, *counter_ + 1); next != position)
            builder().make(Prefetch{}, {mapped(buffer), build(next)});
    }

    Value position_of(const Node& access) override {
        const Value& buffer = access.operands[0];
        return build(algebra().of(access.operands[1]) -
                     (std::ranges::contains(local_, buffer)
                          ? first_ * chain_.footprint.parts.at(buffer).stride
                          : 0));
    }

    const Chain& chain_;
    const Values& local_;
    Extent first_;
    Extent rows_;
    bool has_long_rows_;
    bool has_fetched_ = false;
    std::optional<Extent> counter_; // of the latest loop among the links
};

} // namespace

void add_plain_block(Builder& builder, IndexAlgebra& algebra, const Chain& chain,
                     const Block& block, bool has_long_rows) {
    BlockRewriter rewriter(builder, algebra, chain, block, has_long_rows);
    for (const Node* link : chain.links)
        rewriter.inline_node(*link);
}

} // namespace kiln::passes
