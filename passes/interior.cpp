// Gives a walk on lanes a second body for the spans that touch no border.
//
//   i >= 1 ? x[i - 1] : 0   =>   if (first >= 1) { x[i - 1] } else { i >= 1 ? x[i - 1] : 0 }
//
// One test per span shows that every lane passes the tests of padding, that no index is clamped,
// and that the span stays within one row. Its loads are then plain and contiguous.
#include "ir/traversal.h"
#include "passes/nests/index_rewriter.h"
#include "passes/passes.h"

#include <algorithm>
#include <ranges>

namespace kiln::passes {
namespace {

using namespace ir;

/// A walk of so few elements has little interior.
constexpr std::int64_t least_count = 32;

/// lesser <= greater
struct Bound {
    Extent lesser;
    Extent greater;
};

class Interior : public IndexRewriter {
public:
    /// `ends` are the first and the last position of the span.
    Interior(Builder& builder, IndexAlgebra& algebra, const Node& walk, std::span<const Value> ends)
        : IndexRewriter(builder, algebra), walk_(walk), inner_(defined_values(walk)),
          position_(algebra.of(walk.body().parameters[0])),
          first_(algebra.position(ends[0], walk.as<Walk>()->count())),
          last_(algebra.position(ends[1], walk.as<Walk>()->count())) {
        find_guards();
        for_each_node(walk.body(), [&](const Node& node) { assume_the_usual(node); });
    }

    /// What has to hold for the assumptions to.
    std::vector<Bound> bounds;

private:
    void find_guards() {
        std::vector<const Node*> nodes;
        for_each_node(walk_, [&](const Node& node) { nodes.push_back(&node); });
        for (const Node* node : std::views::reverse(nodes)) {
            const bool joins_guards = node->is<Apply>() && node->as<Apply>()->op == Op::And &&
                                      guards_.contains(node->result());
            if (joins_guards || (node->is<If>() && contains<Load>(node->regions[0])))
                guards_.insert(node->operands.begin(), node->operands.end());
        }
    }

    void assume_the_usual(const Node& node) {
        const auto* apply = node.as<Apply>();
        if (apply == nullptr || node.operands[0].type() != Type::scalar(ScalarType::I64))
            return;
        algebra().learn(node);
        const Extent a = algebra().of(node.operands.front());
        const Extent b = algebra().of(node.operands.back());
        if (!moves(a) && !moves(b))
            return;
        if (apply->op == Op::Lt || apply->op == Op::Le) {
            if (guards_.contains(node.result()) && require(a, b, apply->op == Op::Lt))
                true_guards_.insert(node.result());
        } else if (apply->op == Op::Min || apply->op == Op::Max) {
            const auto& [kept, limit] = moves(a) ? std::tie(a, b) : std::tie(b, a);
            if (apply->op == Op::Min ? require(kept, limit, false) : require(limit, kept, false))
                replace(node.result(), kept);
        } else if (apply->op == Op::Quotient && algebra().is_extent(b)) {
            assume_one_row(node.result(), a, b);
        }
    }

    void assume_one_row(const Value& quotient, const Extent& dividend, const Extent& divisor) {
        const std::optional<Extent> least = extreme(dividend, false);
        const std::optional<Extent> greatest = extreme(dividend, true);
        if (!least || !greatest ||
            !algebra().is_nonnegative(*least - least->substituted(first_, 0)))
            return;
        const Extent row = algebra().quotient(*least, divisor);
        bounds.push_back({0, *least});
        bounds.push_back({*greatest, row * divisor + divisor - 1});
        replace(quotient, row);
    }

    void replace(const Value& value, const Extent& polynomial) {
        algebra().assume(value, polynomial);
        replaced_.insert(value);
    }

    bool require(const Extent& lesser, const Extent& greater, bool is_strict) {
        // Only the side that moves is known not to wrap when it gains or loses one.
        const std::optional<Extent> low =
            extreme(is_strict && moves(lesser) ? lesser + 1 : lesser, true);
        const std::optional<Extent> high =
            extreme(is_strict && !moves(lesser) ? greater - 1 : greater, false);
        if (low && high)
            bounds.push_back({*low, *high});
        return low && high;
    }

    bool moves(const Extent& index) const {
        return algebra().has_atom(index, [&](const IndexAlgebra::Atom& atom) {
            return atom.value == walk_.body().parameters[0];
        });
    }

    /// Over the span and the loops inside the walk, in terms of what is known before them.
    std::optional<Extent> extreme(const Extent& index, bool greatest) const {
        const Extent start = index.substituted(position_, 0);
        const std::optional<std::int64_t> slope =
            (index - start).divided_by(position_).value_or(position_).constant();
        if (!slope || moves(start) || (*slope != 0 && !algebra().cannot_wrap(index)))
            return std::nullopt;
        const std::optional<Extent> rest =
            algebra().extreme(start, greatest, [&](const IndexAlgebra::Atom& atom) {
                return atom.value && inner_.contains(atom.value);
            });
        return rest ? std::optional(*rest + ((*slope > 0) == greatest ? last_ : first_) * *slope)
                    : std::nullopt;
    }

    Values rewrite(const Node& node) override {
        if (node.is<Apply>() && true_guards_.contains(node.result()))
            return {Value::boolean(true)};
        if (node.is<Apply>() && replaced_.contains(node.result()))
            return {build(algebra().of(node.result()))};
        return IndexRewriter::rewrite(node);
    }

    const Node& walk_;
    ValueSet inner_;
    Extent position_;
    Extent first_;
    Extent last_;
    ValueSet guards_;
    ValueSet true_guards_;
    ValueSet replaced_;
};

void add_interior(IndexAlgebra& algebra, Node& walk) {
    const Type index = Type::scalar(ScalarType::I64);
    Builder builder;
    builder.location = walk.location;
    builder.open(walk.body().parameters);
    const Values span =
        builder.append({SpanEnds{},
                        {},
                        {},
                        {Value(Type::scalar(ScalarType::Bool)), Value(index), Value(index)},
                        walk.location});
    Interior interior(builder, algebra, walk, std::span(span).subspan(1));
    if (interior.bounds.empty())
        return;
    Value is_inside = span[0];
    for (const auto& [lesser, greater] : interior.bounds)
        is_inside = builder.apply(
            Op::And,
            {is_inside, builder.apply(Op::Le, {interior.build(lesser), interior.build(greater)})});
    is_inside.suggest_name("is_interior");
    builder.open();
    Region inside = builder.close(interior.inline_region(walk.body(), walk.body().parameters));
    Region border{{}, std::move(walk.body().nodes), walk.body().yields};
    walk.body() = builder.close(builder.branch(is_inside, std::move(inside), std::move(border)));
}

} // namespace

void run_interior(Function& function, const Target& /*target*/) {
    IndexAlgebra algebra(function.body);
    for_each_region(function.body, [&](Region& region) {
        for (Node& node : region.nodes) {
            const auto* walk = node.as<Walk>();
            if (walk != nullptr && walk->spread == Spread::Lanes && walk->period == 1 &&
                walk->count().constant().value_or(least_count) >= least_count &&
                !contains<Binned, LanePairs>(node))
                add_interior(algebra, node);
        }
    });
}

} // namespace kiln::passes
