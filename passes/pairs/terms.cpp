#include "passes/pairs/terms.h"

#include "ir/folding.h"
#include "ir/rewriter.h"
#include "ir/traversal.h"

#include <algorithm>
#include <map>

namespace kiln::passes {
namespace {

using namespace ir;

/// The value that a written field had before the pair, combined with these terms in order.
struct Running {
    std::size_t cell; // the field, plus the number of fields on the other side
    Values terms;
};

struct Blocked : std::exception {
    explicit Blocked(Obstacle obstacle) : obstacle(std::move(obstacle)) {}
    Obstacle obstacle;
};

std::optional<Combiner> combiner_of(Op op, ScalarType type) {
    for (const Combiner combiner : {Combiner::Min, Combiner::Max, Combiner::Sum, Combiner::Product})
        if (operation_of(combiner, type) == (op == Op::Sub ? Op::Add : op))
            return combiner;
    return std::nullopt;
}

/// Copies the body without its accumulations, whose terms it collects instead.
class TermFinder : public Rewriter {
public:
    TermFinder(Builder& builder, const Node& pairs)
        : Rewriter(builder), pairs_(pairs), names_(pairs.as<Pairs>()->fields),
          cells_(std::span(pairs.body().parameters).subspan(2)) {}

    Accumulation find() {
        const Region& body = pairs_.body();
        Accumulation result;
        sort_fields(result);
        Values parameters = {body.parameters[0], body.parameters[1]};
        for (const std::size_t field : result.read_fields)
            for (const Value& cell : {cells_[field], cells_[field + names_.size()]})
                parameters.emplace_back(Type::scalar(storage_type(cell.element())), cell.name());
        builder().open(parameters);
        for (std::size_t i = 2; const std::size_t field : result.read_fields)
            for (const Value& cell : {cells_[field], cells_[field + names_.size()]})
                map(cell, builder().cast(parameters[i++], cell.element()));
        for (const Node& node : body.nodes)
            inline_node(node);
        Values yields;
        for (const std::size_t field : result.summed_fields)
            result.terms.sums.push_back(yield_terms(field, yields));
        result.terms.reads = result.read_fields.size();
        result.body = builder().close(yields);
        return result;
    }

private:
    void sort_fields(Accumulation& result) {
        const Region& body = pairs_.body();
        const Values used = free_values(Region{{}, body.nodes, {}});
        for (std::size_t field = 0; field < names_.size(); ++field) {
            const std::size_t other = field + names_.size();
            if (body.yields[field] != cells_[field] || body.yields[other] != cells_[other]) {
                result.summed_fields.push_back(field);
                running_[cells_[field]] = {field, {}};
                running_[cells_[other]] = {other, {}};
            } else if (std::ranges::count(used, cells_[field]) +
                           std::ranges::count(used, cells_[other]) >
                       0) {
                result.read_fields.push_back(field);
            }
        }
    }

    [[noreturn]] void block(std::size_t cell, Location location, bool is_read) const {
        throw Blocked({names_[cell % names_.size()], location, is_read});
    }

    const Running* running(const Value& value) const {
        const auto found = running_.find(value);
        return found != running_.end() ? &found->second : nullptr;
    }

    Combiner combiner(std::size_t cell) const {
        const auto found = combiners_.find(cell % names_.size());
        return found != combiners_.end() ? found->second : Combiner::Max;
    }

    Value term_at(const Running& sum, std::size_t i) const {
        return i < sum.terms.size() ? sum.terms[i]
                                    : identity_of(combiner(sum.cell), cells_[sum.cell].element());
    }

    Values rewrite(const Node& node) override {
        const Values uses = free_values(node);
        const auto used =
            std::ranges::find_if(uses, [&](const Value& v) { return running(v) != nullptr; });
        if (used == uses.end())
            return copy(node);
        const auto* apply = node.as<Apply>();
        if (node.is<If>() && running(node.operands[0]) == nullptr)
            return follow_branch(node);
        if (apply != nullptr && apply->op == Op::Select && running(node.operands[0]) == nullptr)
            follow_select(node);
        else if (apply == nullptr || !follow_accumulation(node, apply->op))
            block(running(*used)->cell, node.location, true);
        return node.results;
    }

    bool follow_accumulation(const Node& node, Op op) {
        const std::optional<Combiner> kind = combiner_of(op, node.result().element());
        const std::size_t side = running(node.operands[0]) != nullptr ? 0 : 1;
        if (!kind || running(node.operands[1 - side]) != nullptr || (op == Op::Sub && side == 1))
            return false;
        Running sum = *running(node.operands[side]);
        if (combiners_.emplace(sum.cell % names_.size(), *kind).first->second != *kind)
            return false;
        const Value term = mapped(node.operands[1 - side]);
        sum.terms.push_back(op == Op::Sub ? builder().apply(Op::Neg, {term}) : term);
        running_[node.result()] = sum;
        return true;
    }

    /// Both must continue the same field. Returns how many terms the longer has.
    std::size_t common_length(const Value& a, const Value& b, Location location) const {
        const Running* first = running(a);
        const Running* second = running(b);
        if (first == nullptr || second == nullptr || first->cell != second->cell)
            block((first != nullptr ? first : second)->cell, location, false);
        return std::max(first->terms.size(), second->terms.size());
    }

    // The side that adds less adds the identity instead, which changes no bit.
    void follow_select(const Node& node) {
        const std::size_t length = common_length(node.operands[1], node.operands[2], node.location);
        Running sum{running(node.operands[1])->cell, {}};
        for (std::size_t i = 0; i < length; ++i)
            sum.terms.push_back(builder().select(mapped(node.operands[0]),
                                                 term_at(*running(node.operands[1]), i),
                                                 term_at(*running(node.operands[2]), i)));
        running_[node.result()] = sum;
    }

    Values follow_branch(const Node& node) {
        std::vector<Region> sides = {rewrite_region(node.regions[0]),
                                     rewrite_region(node.regions[1])};
        const Values first = std::exchange(sides[0].yields, {});
        const Values second = std::exchange(sides[1].yields, {});
        std::vector<std::optional<std::size_t>> lengths;
        for (std::size_t i = 0; i < first.size(); ++i) {
            if (running(first[i]) == nullptr && running(second[i]) == nullptr) {
                lengths.emplace_back();
                sides[0].yields.push_back(first[i]);
                sides[1].yields.push_back(second[i]);
                continue;
            }
            const std::size_t length = common_length(first[i], second[i], node.location);
            lengths.emplace_back(length);
            for (std::size_t k = 0; k < length; ++k) {
                sides[0].yields.push_back(term_at(*running(first[i]), k));
                sides[1].yields.push_back(term_at(*running(second[i]), k));
            }
        }
        const Values merged =
            builder().branch(mapped(node.operands[0]), std::move(sides[0]), std::move(sides[1]));
        Values results = node.results;
        auto next = merged.begin();
        for (std::size_t i = 0; i < results.size(); ++i) {
            const auto start =
                std::exchange(next, next + static_cast<std::ptrdiff_t>(lengths[i].value_or(1)));
            if (lengths[i])
                running_[results[i]] = {running(first[i])->cell, {start, next}};
            else
                results[i] = *start;
        }
        return results;
    }

    const Running& final_sum(std::size_t cell) const {
        const Value& yield = pairs_.body().yields[cell];
        if (running(yield) != nullptr && running(yield)->cell == cell)
            return *running(yield);
        Location location = pairs_.location;
        for (const Node& node : pairs_.body().nodes)
            location = std::ranges::count(node.results, yield) != 0 ? node.location : location;
        block(cell, location, false);
    }

    PairTerms::Sum yield_terms(std::size_t field, Values& yields) {
        const Running& self = final_sum(field);
        const Running& other = final_sum(field + names_.size());
        const std::size_t count = std::max(self.terms.size(), other.terms.size());
        for (std::size_t i = 0; i < count; ++i)
            for (const Value& term : {term_at(self, i), term_at(other, i)})
                yields.push_back(builder().cast(term, storage_type(term.element())));
        return {combiner(field), count, !other.terms.empty()};
    }

    const Node& pairs_;
    const std::vector<std::string>& names_;
    std::span<const Value> cells_;
    ValueMap<Running> running_;
    std::map<std::size_t, Combiner> combiners_;
};

} // namespace

std::variant<Accumulation, Obstacle> find_terms(const Node& pairs) {
    Builder builder;
    try {
        return TermFinder(builder, pairs).find();
    } catch (const Blocked& blocked) {
        return blocked.obstacle;
    }
}

} // namespace kiln::passes
