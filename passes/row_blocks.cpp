// Runs a chain of walks on a few rows at a time, so that each row is finished while it is in cache.
//
//   walk [m] { top = max(row) }  walk [m, n] { exp(x - top) }
//     =>   rows [blocks] { walk [b] { top = max(row) }  walk [b, n] { exp(x - top) } }
//
// Whatever one of the walks writes, the others must touch only in their own row. A temporary that
// nothing else uses shrinks to one block. A stencil may read that in later rows too, which each
// block then computes for itself. A loop of walks, as a recurrence is, takes all its steps on one
// block before the next. Short rows get a version of their own.
#include "ir/footprint.h"
#include "ir/traversal.h"
#include "passes/cost.h"
#include "passes/nests/lanes.h"
#include "passes/passes.h"
#include "passes/row_blocks/block_size.h"
#include "passes/row_blocks/transposed.h"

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

/// Strips are few and wide, which would take the threads from a walk that has rows to share out.
bool has_one_grain(const Chain& chain) {
    return !runs_down_columns(chain) || std::ranges::none_of(chain.links, [&](const Node* link) {
        return link->is<Walk>() && contains<Walk, Loop>(link->body());
    });
}

/// Copies the links of a chain into a block, where the local buffers hold only that block's rows.
class BlockRewriter : public IndexRewriter {
public:
    BlockRewriter(Builder& builder, IndexAlgebra& algebra, const Chain& chain, const Block& block)
        : IndexRewriter(builder, algebra), chain_(chain), local_(block.local), first_(block.first),
          rows_(block.rows) {
        for (const auto& [buffer, scratch] : block.scratch)
            map(buffer, scratch);
    }

    bool has_long_rows = false; // since short ones take another version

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
            restrict_to_rows(*this, has_long_rows ? with_lanes_along(node) : node, chain_.axes,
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
    bool has_fetched_ = false;
    std::optional<Extent> counter_; // of the latest loop among the links
};

class Blocker {
public:
    Blocker(const Function& function, const Target& target)
        : algebra_(function.body), symbols_(function), uses_(count_uses(function.body)),
          isa_(target.isa), spread_(spread_buffers(function, target.layout)),
          has_mutables_(std::ranges::any_of(function.signature.parameters, &Port::is_mut)) {
        for_each_node(function.body, [&](const Node& node) {
            if (node.is<Allocate>())
                temporaries_.insert(node.result());
        });
    }

    void run(Region& region) {
        replace_chains(
            region, algebra_, [](const Chain&) { return true; },
            [&](Builder& builder, const Chain& chain) { add_versions(builder, chain); },
            [&](const Chain& chain) { return has_one_grain(chain) && is_sound(chain); });
    }

private:
    /// What a block has in place of a buffer.
    struct Scratch {
        Value buffer;
        Type type;
    };

    Values local_buffers(const Chain& chain) {
        ValueMap<int> uses;
        for (const Node* walk : chain.walks)
            for_each_node(*walk, [&](const Node& node) {
                if (is_access(node))
                    ++uses[node.operands[0]];
            });
        Values local;
        std::ranges::copy_if(
            chain.footprint.buffers, std::back_inserter(local), [&](const Value& b) {
                return temporaries_.contains(b) && chain.footprint.written.contains(b) &&
                       chain.footprint.parts.at(b).reach <= Reach::Window && uses[b] == uses_[b] &&
                       !is_on_stack(b.type());
            });
        return local;
    }

    /// Whether no block depends on another.
    bool is_sound(const Chain& chain) {
        const Values local = local_buffers(chain);
        for (const auto [walk, own] : llvm::zip(chain.walks, chain.footprints)) {
            const std::optional<std::int64_t> halo = halo_of(chain, *walk);
            if (!halo || (halo != 0 && chain.has_loops()))
                return false;
            for (const Value& buffer : own.written) {
                const auto touches = [&](const Footprint& f) { return f.parts.contains(buffer); };
                const Reach reach = chain.footprint.parts.at(buffer).reach;
                const bool is_local = std::ranges::contains(local, buffer);
                const bool is_alone = !is_local && !chain.has_loops() &&
                                      std::ranges::count_if(chain.footprints, touches) == 1;
                if (halo != 0 ? !is_local || own.strays.contains(buffer)
                              : reach != Reach::Row && reach != Reach::Column && !is_alone)
                    return false;
            }
        }
        return true;
    }

    /// What a block has of a local buffer.
    static Type block_type(const Chain& chain, const Value& buffer, const Extent& step) {
        const Extent& size = chain.footprint.parts.at(buffer).stride;
        const Extent halo =
            chain.axes == 1 && element_count(drop(buffer.type().shape, 1)) == size && size != 0
                ? buffer.type().shape[0] - chain.rows()[0]
                : 0;
        const bool fits_stack = size == 1 && halo == 0 && !runs_down_columns(chain);
        return Type::buffer(buffer.element(), fits_stack  ? Shape{max_stack_elements}
                                              : size == 1 ? Shape{step + halo}
                                                          : Shape{step + halo, size});
    }

    static std::string remark_on(const Chain& chain) {
        return runs_down_columns(chain)
                   ? "each thread takes a strip of columns through every step"
                   : "a few rows at a time take every step, while they are in cache";
    }

    void add_versions(Builder& b, const Chain& chain) {
        b.location = chain.walks[0]->location;
        // Allocations in a branch could not move ahead of the first write to a `mut` argument.
        const Values transposed =
            has_mutables_ ? Values()
                          : buffers_to_transpose(algebra_, chain, local_buffers(chain), spread_);
        if (transposed.empty())
            return add_plain_blocks(b, chain, false);
        const Value are_short = has_short_rows(b, chain, transposed, isa_.vector_bytes);
        b.open();
        add_transposed_blocks(b, chain, transposed);
        Region for_short_rows = b.close();
        b.open();
        add_plain_blocks(b, chain, true);
        b.branch(are_short, std::move(for_short_rows), b.close());
    }

    void add_plain_blocks(Builder& b, const Chain& chain, bool has_long_rows) {
        const Extent step =
            symbols_.bind(b, "rows_per_block", rows_per_block(b, chain, isa_.vector_bytes));
        // A short chain would not fill a whole block.
        const Extent most = symbols_.bind(
            b, "block_rows",
            b.apply(Op::Min, {b.extent(step), b.extent(element_count(chain.rows()))}));
        std::vector<Scratch> scratch;
        for (const Value& buffer : local_buffers(chain))
            scratch.emplace_back(buffer, block_type(chain, buffer, most));
        add_blocks(b, chain, step, most, scratch, [&](const Block& block) {
            BlockRewriter rewriter(b, algebra_, chain, block);
            rewriter.has_long_rows = has_long_rows;
            for (const Node* link : chain.links)
                rewriter.inline_node(*link);
        });
    }

    void add_transposed_blocks(Builder& b, const Chain& chain, const Values& transposed) {
        std::vector<Scratch> scratch;
        for (const Value& buffer : transposed)
            scratch.emplace_back(
                buffer, Type::buffer(buffer.element(),
                                     {chain.footprint.parts.at(buffer).stride, transposed_height}));
        add_blocks(b, chain, transposed_height, transposed_height, scratch,
                   [&](const Block& block) { add_transposed_block(b, algebra_, chain, block); });
    }

    /// Each block has `step` rows, or `most` if the chain has fewer.
    void add_blocks(Builder& b, const Chain& chain, const Extent& step, const Extent& most,
                    std::span<const Scratch> scratch, llvm::function_ref<void(const Block&)> fill) {
        const Extent rows = element_count(chain.rows());
        const Value count = b.divided_up(b.extent(rows), b.extent(step));
        Walk blocks{{symbols_.bind(b, "blocks", count)}, {}, Order::Any, {}, Spread::Threads};
        blocks.remark = remark_on(chain);
        for (const Node* walk : chain.walks)
            add_origins(blocks.origins, walk->as<Walk>()->origins);
        Values wholes;
        for (const auto& [buffer, type] : scratch) {
            wholes.push_back(is_on_stack(type) ? Value(type) : b.make(Allocate{true}, {}, type));
            wholes.back().suggest_name(buffer.name());
        }
        b.walk(blocks, [&](const Value& number) {
            const Extent first =
                symbols_.bind(b, "first_row", b.apply(Op::Mul, {number, b.extent(step)}));
            const Value height = b.apply(Op::Min, {b.extent(step), b.extent(rows - first)});
            Block block{first, symbols_.bind(b, "rows", height, most), local_buffers(chain), {}};
            for (const auto& [each, whole] : llvm::zip(scratch, wholes)) {
                const Value part = is_on_stack(whole.type())
                                       ? b.make(Allocate{}, {}, whole.type())
                                       : b.make(ThreadPart{}, {whole}, whole.type());
                part.suggest_name(whole.name());
                block.scratch[each.buffer] = part;
            }
            fill(block);
            return Values();
        });
    }

    IndexAlgebra algebra_;
    SymbolSupply symbols_;
    ValueMap<int> uses_;
    const Isa& isa_;
    ValueSet spread_;
    bool has_mutables_;
    ValueSet temporaries_;
};

} // namespace

void run_row_blocks(Function& function, const Target& target) {
    Blocker(function, target).run(function.body);
}

} // namespace kiln::passes
