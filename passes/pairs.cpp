// Decides how each `pairwise` runs.
//
//   pairs { k.v -= f(k.x, o.x)  o.v += g(k.x, o.x) }   =>   pair_sums(x, v) { -f(..), g(..) }
//
// That holds if the body only accumulates into fields that it does not otherwise read: the terms
// then depend on no order, and only adding them does. Any other body becomes the plain double loop.
#include "ir/rewriter.h"
#include "ir/traversal.h"
#include "passes/pairs/double_loop.h"
#include "passes/pairs/terms.h"
#include "passes/passes.h"

namespace kiln::passes {
namespace {

using namespace ir;

class PairLowering : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Values rewrite(const Node& node) override {
        const auto* pairs = node.as<Pairs>();
        if (pairs == nullptr)
            return copy(node);
        if (node.operands.size() > pairs->fields.size())
            return in_order(node, {pairs->why_ordered, {}});
        const std::variant<Accumulation, Obstacle> found = find_terms(node);
        if (const auto* accumulation = std::get_if<Accumulation>(&found))
            return as_sums(node, *accumulation);
        const auto& [field, location, is_read] = std::get<Obstacle>(found);
        return in_order(node,
                        {is_read ? "it writes `" + field + "` and also reads it"
                                 : "it assigns `" + field + "` instead of accumulating into it",
                         location});
    }

    Values in_order(const Node& node, Reason why) {
        const Pairs& pairs = *node.as<Pairs>();
        return double_loop(builder(), {false, pairs.origins, std::move(why)}, mapped(node.operands),
                           pairs.fields.size(), [&](const Values& arguments) {
                               return inline_region(node.body(), arguments);
                           });
    }

    Value converted(const Value& array, ScalarType type, const Origins& origins) {
        if (array.element() == type)
            return array;
        return builder().sweep({array.type().shape, {}, Order::Any, false, origins},
                               [&](const Values& i) {
                                   return Values{builder().cast(builder().read(array, i), type)};
                               })[0];
    }

    Values as_sums(const Node& node, const Accumulation& accumulation) {
        const Origins& origins = node.as<Pairs>()->origins;
        Values fields = mapped(node.operands);
        Node sums{PairSums{accumulation.terms, origins, 0}, {}, {}, {}, node.location};
        for (const auto* list : {&accumulation.read_fields, &accumulation.summed_fields})
            for (const std::size_t field : *list)
                sums.operands.push_back(
                    converted(fields[field], storage_type(fields[field].element()), origins));
        sums.regions.push_back(rewrite_region(accumulation.body));
        if (contains<Check>(sums.body())) {
            check_every_pair(sums, fields[0].type().shape);
            remove_checks(sums.body());
        }
        if (accumulation.summed_fields.empty())
            return fields;
        sums.results = twins(sums.operands_from(accumulation.terms.reads));
        for (std::size_t i = 0; const Value& result : builder().append(std::move(sums))) {
            Value& field = fields[accumulation.summed_fields[i++]];
            field = converted(result, field.element(), origins);
        }
        return fields;
    }

    /// The checks see only fields that no pair writes, so they can all run first.
    void check_every_pair(const Node& sums, const Shape& domain) {
        Builder& b = builder();
        b.sweep({domain, {}, Order::Any, false, {}}, [&](const Values& i) {
            const Values j = {Value(Type::scalar(ScalarType::I64), "j")};
            const Value first = b.apply(Op::Add, {i[0], Value::index(1)});
            b.open(j);
            Values arguments = join(i, j);
            for (const Value& column : std::span(sums.operands).first(sums.pair_terms()->reads))
                arguments = join(arguments, Values{b.read(column, i), b.read(column, j)});
            Rewriter(b).inline_region(sums.body(), arguments);
            Region row = b.close();
            return b.loop({}, first, b.extent(domain[0]), {}, std::move(row));
        });
    }
};

} // namespace

void run_pairs(Function& function, const Target& /*target*/) {
    rewrite_with<PairLowering>(function.body);
}

} // namespace kiln::passes
