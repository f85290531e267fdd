// Transposes a small matrix that every row of a walk folds along, so that the lanes can go across
// it.
//
//   walk [m, n] { walk [d] { f(a[i * d + k], b[j * d + k]) } }
//     =>   t = transpose(b)  walk [m, n] { walk [d] { f(a[i * d + k], t[k * n + j]) } }
//
// The walk keeps its old body for sizes that would not repay that.
#include "ir/traversal.h"
#include "ir/variation.h"
#include "passes/nests/index_rewriter.h"
#include "passes/nests/short_loops.h"
#include "passes/outer_nodes.h"
#include "passes/passes.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

constexpr std::int64_t fewest_rows = 4;
constexpr std::int64_t fewest_columns = 8;
/// Lanes along a longer fold are busy enough.
constexpr std::int64_t longest_fold = rt::pairwise_leaf;
/// About what the second level of cache holds.
constexpr std::int64_t most_elements = 1 << 17;

/// A load in a fold, whose position is first + column * across + term * along.
struct Reread {
    const Node* load;
    const Node* fold;
    Extent first;
    Extent across;
    Extent along;
};

std::vector<Reread> find_rereads(IndexAlgebra& algebra, const Node& walk) {
    const Shape& domain = walk.as<Walk>()->domain;
    const Value column = trial_position();
    const Extent row =
        algebra.position(trial_position(), element_count(take(domain, domain.size() - 1)));
    learn_at(algebra, walk, row * domain.back() + algebra.position(column, domain.back()));
    const Variation across(algebra, walk.body(), column);
    const Values written = written_buffers(walk);
    std::vector<Reread> rereads;
    for (const Node& fold : walk.body().nodes) {
        if (!fold.is<Walk>() || is_short(fold.as<Walk>()->count()) ||
            contains<Walk, Loop>(fold.body()))
            continue;
        const Value& term = fold.body().parameters[0];
        const Variation along(algebra, fold.body(), term);
        for (const Node& node : fold.body().nodes) {
            if (!node.is<Load>() || std::ranges::contains(written, node.operands[0]))
                continue;
            const std::optional<Extent> pitch = across.stride(node.operands[1]);
            const std::optional<Extent> step = along.stride(node.operands[1]);
            if (!pitch || !step || *pitch == 0 || *pitch == 1 || *step == 0)
                continue;
            const Extent first = algebra.of(node.operands[1]) - *pitch * algebra.of(column) -
                                 *step * algebra.of(term);
            const bool has_same_count =
                rereads.empty() || rereads[0].fold->as<Walk>()->count() == fold.as<Walk>()->count();
            if (algebra.is_extent(first) && algebra.is_extent(*pitch) && algebra.is_extent(*step) &&
                has_same_count)
                rereads.push_back({&node, &fold, first, *pitch, *step});
        }
    }
    return rereads;
}

class Repacker : public Rewriter {
public:
    Repacker(Builder& builder, const Node& walk, const std::vector<Reread>& rereads)
        : Rewriter(builder), walk_(walk), rereads_(rereads),
          columns_(walk.as<Walk>()->domain.back()) {}

    void add_walks(SymbolSupply& symbols) {
        Builder& b = builder();
        const Walk& header = *walk_.as<Walk>();
        const Extent depth = rereads_[0].fold->as<Walk>()->count();
        const auto at_most = [&](const Extent& x, const Extent& y) {
            return b.apply(Op::Le, {b.extent(x), b.extent(y)});
        };
        const Value has_reuse = b.apply(
            Op::And,
            {at_most(fewest_rows, element_count(take(header.domain, header.domain.size() - 1))),
             at_most(fewest_columns, columns_)});
        const Value is_small = b.apply(
            Op::And, {at_most(depth, longest_fold), at_most(depth * columns_, most_elements)});
        const Value is_repacked = b.apply(Op::And, {has_reuse, is_small});
        is_repacked.suggest_name("is_repacked");
        const Shape shape = {symbols.bind(b, "repacked_rows",
                                          b.select(is_repacked, b.extent(depth), Value::index(0))),
                             columns_};
        for (const Reread& reread : rereads_)
            copies_.push_back(add_copy(reread, shape));

        b.walk(header, [&](const Value& position) {
            b.open();
            column_ = b.indices(header.domain, position).back();
            Region repacked = b.close(inline_region(walk_.body(), {&position, 1}));
            b.open();
            Region original = b.close(Rewriter(b).inline_region(walk_.body(), {&position, 1}));
            return b.branch(is_repacked, std::move(repacked), std::move(original));
        });
    }

private:
    Value add_copy(const Reread& reread, const Shape& shape) {
        Builder& b = builder();
        const Value& source = reread.load->operands[0];
        const Value copy = b.make(Allocate{}, {}, Type::buffer(source.element(), shape));
        copy.suggest_name(source.name() + "_transposed");
        b.walk({shape, {}, Order::Any, {{"transpose", walk_.location}}},
               [&](const Value& position) {
                   const Values at = b.indices(shape, position);
                   const Value offset =
                       b.apply(Op::Add, {b.apply(Op::Mul, {at[0], b.extent(reread.along)}),
                                         b.apply(Op::Mul, {at[1], b.extent(reread.across)})});
                   b.store(copy, position,
                           b.load(source, b.apply(Op::Add, {b.extent(reread.first), offset})));
                   return Values();
               });
        return copy;
    }

    Values rewrite(const Node& node) override {
        const auto reread = std::ranges::find(rereads_, &node, &Reread::load);
        if (reread == rereads_.end())
            return copy(node);
        const Value& transposed = copies_[reread - rereads_.begin()];
        const Values indices = {mapped(reread->fold->body().parameters[0]), column_};
        return {builder().load(transposed, builder().position(transposed.type().shape, indices))};
    }

    const Node& walk_;
    const std::vector<Reread>& rereads_;
    Extent columns_;
    Values copies_;
    Value column_;
};

bool may_reread(const Node& node) {
    const auto* walk = node.as<Walk>();
    return node.is_open_map() && walk->domain.size() > 1 && !is_short(walk->domain.back()) &&
           contains<Walk>(node.body()) &&
           !contains<Bind, Allocate, ThreadPart, Intrinsic, Product>(node);
}

} // namespace

void run_repacking(Function& function, const Target& /*target*/) {
    IndexAlgebra algebra(function.body);
    SymbolSupply symbols(function);
    replace_outer_nodes(function.body, [&](Builder& builder, const Node& node) {
        const std::vector<Reread> rereads =
            may_reread(node) ? find_rereads(algebra, node) : std::vector<Reread>();
        if (!rereads.empty())
            Repacker(builder, node, rereads).add_walks(symbols);
        return !rereads.empty();
    });
}

} // namespace kiln::passes
