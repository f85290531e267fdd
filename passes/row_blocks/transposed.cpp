#include "passes/row_blocks/transposed.h"

#include "ir/traversal.h"
#include "passes/nests/short_loops.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// From one row of the chain to the next in memory; nothing if its elements do not follow each
/// other.
std::optional<Extent> row_pitch(const IndexAlgebra& algebra, const Chain& chain,
                                const Value& buffer) {
    const Shape& shape = buffer.type().shape;
    const Extent& length = chain.footprint.parts.at(buffer).stride;
    if (algebra.unpitched(element_count(shape)) == element_count(shape))
        return length;
    const bool is_table =
        algebra.unpitched(shape.back()) == length &&
        element_count(take(shape, shape.size() - 1)) == element_count(chain.rows());
    return is_table ? std::optional(shape.back()) : std::nullopt;
}

/// Whether the chain fills all of it before it reads any.
bool is_overwritten(const Chain& chain, const Value& buffer) {
    const auto touches = [&](const Node& node) {
        return is_access(node) && node.operands[0] == buffer;
    };
    const Node& walk = **std::ranges::find_if(
        chain.walks, [&](const Node* each) { return any_node(*each, touches); });
    const auto store = std::ranges::find_if(
        walk.body().nodes, [&](const Node& node) { return any_node(node, touches); });
    return store->is<Store>() && store->operands[1] == walk.body().parameters[0] &&
           !any_node(walk, [&](const Node& node) { return node.is<Load>() && touches(node); }) &&
           walk.as<Walk>()->count() == element_count(buffer.type().shape);
}

class Transposer : public IndexRewriter {
public:
    Transposer(Builder& builder, IndexAlgebra& algebra, const Chain& chain, const Block& block)
        : IndexRewriter(builder, algebra), chain_(chain), block_(block) {
        for (const auto& [buffer, scratch] : block.scratch)
            map(buffer, scratch);
    }

    void add_block() {
        Values copied;
        std::ranges::copy_if(chain_.footprint.buffers, std::back_inserter(copied),
                             [&](const Value& buffer) {
                                 return block_.scratch.contains(buffer) &&
                                        !std::ranges::contains(block_.local, buffer);
                             });
        for (const Value& buffer : copied)
            if (!is_overwritten(chain_, buffer))
                add_copy(buffer, false);
        for (const Node* walk : chain_.walks)
            add_walk(*walk);
        for (const Value& buffer : copied)
            if (chain_.footprint.written.contains(buffer))
                add_copy(buffer, true);
    }

private:
    void add_copy(const Value& buffer, bool is_back) {
        Builder& b = builder();
        const Extent pitch = row_pitch(algebra(), chain_, buffer).value_or(0);
        const Value rows = b.extent(block_.rows);
        const Value length = b.extent(chain_.footprint.parts.at(buffer).stride);
        const Value first = b.extent(block_.first * pitch);
        const Value zero = Value::index(0);
        const Value height = Value::index(transposed_height);
        b.make(Intrinsic{"transpose", 1, {}, ""},
               is_back ? Values{mapped(buffer), zero, height, rows, length, first, b.extent(pitch),
                                buffer}
                       : Values{buffer, first, b.extent(pitch), length, rows, zero, height,
                                mapped(buffer)});
    }

    void add_walk(const Node& walk) {
        builder().location = walk.location;
        builder().walk({{block_.rows}, {}, Order::Any, {}}, [&](const Value& position) {
            row_ = algebra().position(position, block_.rows);
            add_loops(walk, drop(walk.as<Walk>()->domain, chain_.axes), block_.first + row_);
            return Values();
        });
    }

    void add_loops(const Node& walk, const Shape& axes, const Extent& position) {
        if (axes.empty()) {
            inline_at(walk, position);
            return;
        }
        Builder& b = builder();
        const Value end = b.extent(axes[0]);
        const Value counter(Type::scalar(ScalarType::I64), "column");
        b.open({counter});
        add_loops(walk, drop(axes, 1), position * axes[0] + algebra().position(counter, axes[0]));
        b.loop({}, Value::index(0), end, {}, b.close());
    }

    Value position_of(const Node& access) override {
        const Value& buffer = access.operands[0];
        const Extent position = algebra().of(access.operands[1]);
        if (!block_.scratch.contains(buffer))
            return build(position);
        const Extent column = algebra().unpitched(position) -
                              (block_.first + row_) * chain_.footprint.parts.at(buffer).stride;
        return build(column * transposed_height + row_);
    }

    const Chain& chain_;
    const Block& block_;
    Extent row_; // within the block
};

} // namespace

Values buffers_to_transpose(const IndexAlgebra& algebra, const Chain& chain, const Values& local,
                            const ValueSet& spread) {
    if (!chain.is_plain() || std::ranges::any_of(chain.footprints, &Footprint::divides_rows) ||
        std::ranges::any_of(chain.walks,
                            [](const Node* walk) { return contains<Bind, Loop>(*walk); }))
        return {};
    Values transposed;
    bool may_be_short = false;
    for (const Value& buffer : chain.footprint.buffers) {
        const auto& [reach, length] = chain.footprint.parts.at(buffer);
        if (reach != Reach::Row || (length == 1 && !std::ranges::contains(local, buffer)))
            continue;
        if (spread.contains(buffer) || !row_pitch(algebra, chain, buffer))
            return {};
        transposed.push_back(buffer);
        may_be_short |= !is_short(length);
    }
    return may_be_short ? transposed : Values();
}

// The usual version does well enough from two vectors to a row, unless it has shorter rows too.
Value has_short_rows(Builder& b, const Chain& chain, const Values& transposed, int vector_bytes) {
    constexpr std::int64_t fewest_rows = 16;
    Value none_is_long =
        b.apply(Op::Le, {Value::index(fewest_rows), b.extent(element_count(chain.rows()))});
    Value any_is_short = Value::boolean(false);
    for (const Value& buffer : transposed) {
        const Extent& length = chain.footprint.parts.at(buffer).stride;
        const auto is_below = [&](std::int64_t vectors) {
            return b.apply(Op::Lt, {b.extent(length), Value::index(vectors * vector_bytes /
                                                                   size_of(buffer.element()))});
        };
        none_is_long = b.apply(Op::And, {none_is_long, is_below(3)});
        if (length != 1)
            any_is_short = b.apply(Op::Or, {any_is_short, is_below(2)});
    }
    Value are_short = b.apply(Op::And, {none_is_long, any_is_short});
    are_short.suggest_name("rows_are_short");
    return are_short;
}

void add_transposed_block(Builder& builder, IndexAlgebra& algebra, const Chain& chain,
                          const Block& block) {
    Transposer(builder, algebra, chain, block).add_block();
}

} // namespace kiln::passes
