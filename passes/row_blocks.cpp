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
#include "passes/passes.h"
#include "passes/row_blocks/block_size.h"
#include "passes/row_blocks/plain.h"
#include "passes/row_blocks/transposed.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// Strips are few and wide, which would take the threads from a walk that has rows to share out.
bool has_one_grain(const Chain& chain) {
    return !runs_down_columns(chain) || std::ranges::none_of(chain.links, [&](const Node* link) {
        return link->is<Walk>() && contains<Walk, Loop>(link->body());
    });
}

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
            add_plain_block(b, algebra_, chain, block, has_long_rows);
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
