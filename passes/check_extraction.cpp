// Takes the checks out of sweeps, so that a sweep cannot fail and may run in any order.
//
//   sweep { i -> check(c(i))  f(i) }   =>   first = sweep Min { i -> c(i) ? none : i }
//                                           if (first != none) { check(c(first)) }
//                                           sweep { i -> f(i) }
//
// The call fails as it would in index order, and before the sweep has written anything. Where
// the search would repeat a loop of the sweep, and there is no `mut` argument to protect, the sweep
// does it on its way.
#include "ir/folding.h"
#include "ir/rewriter.h"
#include "ir/traversal.h"
#include "passes/passes.h"
#include "passes/placeholders.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// Computes whether a body would fail. Once it has, it reads nothing more and leaves its loops.
class FailureTest : public Rewriter {
public:
    using Rewriter::Rewriter;

    Value failed = Value::boolean(false);

private:
    Values rewrite(const Node& node) override {
        if (node.is<Check>()) {
            const Value fails = builder().apply(Op::Not, {mapped(node.operands[0])});
            failed = builder().apply(Op::Or, {failed, fails});
            return {};
        }
        if (node.is<Read>() || node.is<Update>() || node.is<Sweep>() || node.is<Intrinsic>())
            return unless_failed(node);
        if (node.is<If>())
            return test_branch(node);
        return node.is<Loop>() ? test_loop(node) : copy(node);
    }

    Values unless_failed(const Node& node) {
        builder().open();
        Region run = builder().close(copy(node));
        builder().open();
        Region skip = builder().close(placeholders(builder(), node.results));
        return builder().branch(failed, std::move(skip), std::move(run));
    }

    Values take_failure(Values results) {
        failed = results.back();
        results.pop_back();
        return results;
    }

    Values test_branch(const Node& node) {
        const Value before = failed;
        std::vector<Region> sides;
        for (const Region& side : node.regions) {
            failed = before;
            sides.push_back(rewrite_region(side));
            sides.back().yields.push_back(failed);
        }
        return take_failure(
            builder().branch(mapped(node.operands[0]), std::move(sides[0]), std::move(sides[1])));
    }

    Values test_loop(const Node& node) {
        const Values operands = join(mapped(node.operands), {&failed, 1});
        const Value carried(failed.type());
        failed = carried;
        Region body = rewrite_region(node.body());
        body.parameters.push_back(carried);
        Loop loop = *node.as<Loop>();
        Value stop = Value::boolean(false);
        if (std::exchange(loop.breaks, true)) {
            stop = body.yields.back();
            body.yields.pop_back();
        }
        const Values next = body.yields;
        builder().reopen(std::move(body));
        body = builder().close(join(next, Values{failed, builder().apply(Op::Or, {stop, failed})}));
        return take_failure(builder().loop(loop, operands[0], operands[1],
                                           {operands.begin() + 2, operands.end()},
                                           std::move(body)));
    }
};

bool checks_vary(const Region& body) {
    ValueSet varying(body.parameters.begin(), body.parameters.end());
    for (const Node& node : body.nodes) {
        if (!uses_any(node, varying))
            continue;
        if (contains<Check>(node) || node.is<Bind>())
            return true;
        varying.insert(node.results.begin(), node.results.end());
    }
    return false;
}

bool checks_in_a_loop(const Region& body) {
    return std::ranges::any_of(
        body.nodes, [](const Node& node) { return contains<Loop>(node) && contains<Check>(node); });
}

class Extractor : public Rewriter {
public:
    Extractor(Builder& builder, const Signature& signature)
        : Rewriter(builder),
          has_mutables_(std::ranges::any_of(signature.parameters, &Port::is_mut)) {}

private:
    Values rewrite(const Node& node) override {
        const llvm::SaveAndRestore in_loop(is_repeated_, is_repeated_ || node.is<Loop>());
        const auto* sweep = node.as<Sweep>();
        if (sweep == nullptr || !contains<Check>(node))
            return copy(node);
        Region body = rewrite_region(node.body());
        if (!is_repeated_ && !has_mutables_ && checks_in_a_loop(body) && sweep->folds.empty() &&
            sweep->fills == Fills::Whole && !contains<Sweep, Update, Bind>(body) &&
            std::ranges::none_of(body.yields, &Value::is_array)) {
            const Values results = search(*sweep, body, true);
            report(sweep->domain, body, results[0]);
            return {results.begin() + 1, results.end()};
        }
        const auto check_all = [&] {
            const Sweep checks{
                sweep->domain, {}, Order::Any, false, {{"check", builder().location}}};
            report(sweep->domain, body,
                   checks_vary(body) ? search(checks, body, false)[0] : Value::index(0));
        };
        // As one node, the search and its report can leave a loop together.
        if (is_repeated_)
            only_if(is_within(sweep->domain, Value::index(0)), check_all);
        else
            check_all();
        remove_checks(body);
        return builder().sweep(*sweep, std::move(body));
    }

    Value is_within(const Shape& domain, const Value& position) {
        return builder().apply(Op::Lt, {position, builder().extent(element_count(domain))});
    }

    /// Runs the body once more, with its checks, if `first` is the position of an element.
    void report(const Shape& domain, const Region& body, const Value& first) {
        only_if(is_within(domain, first),
                [&] { Rewriter(builder()).inline_region(body, builder().indices(domain, first)); });
    }

    void only_if(const Value& condition, llvm::function_ref<void()> build) {
        builder().open();
        build();
        Node branch{If{}, {condition}, {}, {}, builder().location};
        branch.regions = {builder().close(), {}};
        builder().append(std::move(branch));
    }

    /// The position of the first failure, and then the arrays if they are wanted.
    Values search(Sweep sweep, const Region& body, bool keeps_elements) {
        sweep.folds = {{Combiner::Min, 0}};
        return builder().sweep(sweep, [&](const Values& indices) {
            FailureTest test(builder());
            const Values elements = test.inline_region(body, indices);
            const Value first =
                builder().select(test.failed, builder().position(sweep.domain, indices),
                                 identity_of(Combiner::Min, ScalarType::I64));
            return join({first}, keeps_elements ? elements : Values());
        });
    }

    bool has_mutables_;
    bool is_repeated_ = false;
};

} // namespace

void run_check_extraction(Function& function, const Target& /*target*/) {
    rewrite_with<Extractor>(function.body, function.signature);
}

} // namespace kiln::passes
