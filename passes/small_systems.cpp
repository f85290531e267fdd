// Gives a loop around pair sums versions for records that fit in one or two vectors.
//
//   loop { pair_sums(..) }   =>   if (n <= 8) { loop { sweep { lane_pairs(..) } } } else ...
//
// There the pairs are an operation on the lanes of a sweep, so fusion keeps the records in
// registers for all the steps. Two narrow vectors cost more to permute than scalars do to compute,
// so with those the second version is the plain loop.
#include "ir/rewriter.h"
#include "ir/traversal.h"
#include "passes/pairs/double_loop.h"
#include "passes/passes.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

constexpr int fewest_lanes_for_two_vectors = 8;
constexpr int most_scalar_records = 8;

const Shape& domain_of(const Node& pair_sums) {
    return pair_sums.operands[0].type().shape;
}

class SmallVersion : public Rewriter {
public:
    /// A capacity of 0 asks for scalars.
    SmallVersion(Builder& builder, Shape domain, int capacity)
        : Rewriter(builder), domain_(std::move(domain)), capacity_(capacity) {}

private:
    Values rewrite(const Node& node) override {
        if (const auto* sweep = node.as<Sweep>(); sweep != nullptr && sweep->domain == domain_) {
            Sweep marked = *sweep;
            marked.stays_scalar = capacity_ == 0;
            return builder().sweep(marked, rewrite_region(node.body()));
        }
        const auto* sums = node.as<PairSums>();
        if (sums == nullptr || domain_of(node) != domain_)
            return copy(node);
        if (capacity_ == 0)
            return sums_as_double_loop(builder(), *this, node);
        return builder().sweep(
            {domain_, {}, Order::Any, false, sums->origins}, [&](const Values& i) {
                Node pairs{LanePairs{sums->terms, capacity_}, {}, {}, {}, node.location};
                for (const Value& column : mapped(node.operands))
                    pairs.operands.push_back(builder().read(column, i));
                for (const Value& sum : node.results)
                    pairs.results.emplace_back(Type::scalar(sum.element()), sum.name());
                pairs.regions.push_back(rewrite_region(node.body()));
                return builder().append(std::move(pairs));
            });
    }

    Shape domain_;
    int capacity_;
};

struct Version {
    int most_records;
    int capacity;
};

class Versioner : public Rewriter {
public:
    Versioner(Builder& builder, const Isa& isa) : Rewriter(builder), isa_(isa) {}

private:
    Values rewrite(const Node& node) override {
        const Node* pairs = nullptr;
        int widest = 4;
        for_each_node(node, [&](const Node& inner) {
            pairs = inner.is<PairSums>() ? &inner : pairs;
            for (const Value& result : inner.results)
                widest = std::max(widest, result.is_array() ? size_of(result.element()) : 0);
        });
        if (!node.is<Loop>() || pairs == nullptr || contains<Bind>(node))
            return copy(node);
        builder().open();
        Rewriter plain(builder());
        for (const Value& outside : free_values(node))
            plain.map(outside, mapped(outside));
        plain.inline_node(node);
        const Region loop = builder().close(plain.mapped(node.results));
        const int lanes = isa_.vector_bytes / widest;
        const Version second = lanes >= fewest_lanes_for_two_vectors
                                   ? Version{2 * lanes, 2 * lanes}
                                   : Version{most_scalar_records, 0};
        return choose(loop, domain_of(*pairs), std::array{Version{lanes, lanes}, second});
    }

    Values choose(const Region& loop, const Shape& domain, std::span<const Version> versions) {
        if (versions.empty())
            return Rewriter(builder()).inline_region(loop, {});
        const auto [most_records, capacity] = versions.front();
        const Value fits =
            builder().apply(Op::Le, {builder().extent(domain[0]), Value::index(most_records)});
        Region small = SmallVersion(builder(), domain, capacity).rewrite_region(loop);
        builder().open();
        Region larger = builder().close(choose(loop, domain, versions.subspan(1)));
        return builder().branch(fits, std::move(small), std::move(larger));
    }

    const Isa& isa_;
};

} // namespace

void run_small_systems(Function& function, const Target& target) {
    rewrite_with<Versioner>(function.body, target.isa);
}

} // namespace kiln::passes
