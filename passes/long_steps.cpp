// Lets threads share a fold whose records take many steps, but are too few for its tree to split.
//
//   s = walk Sum { i -> loop { .. } }   =>   walk { i -> terms[i] = loop { .. } }
//                                            s = walk Sum { i -> terms[i] }
//
// With many records or few steps the terms would only cost memory, so this is a second version.
#include "ir/footprint.h"
#include "ir/rewriter.h"
#include "ir/traversal.h"
#include "passes/passes.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

constexpr std::int64_t fewest_records = 32;
/// Of all the records together.
constexpr double fewest_steps = 1e5;

/// Null unless the walk folds in blocks, and all its records take the same steps.
const Node* steps_in(const Node& node) {
    if (!node.is<Walk>() || node.as<Walk>()->order != Order::Blocked ||
        contains<Walk, Binned, LanePairs>(node.body()))
        return nullptr;
    const ValueSet inner = defined_values(node);
    const auto loop = std::ranges::find_if(node.body().nodes, [&](const Node& each) {
        return each.is<Loop>() && !inner.contains(each.operands[0]) &&
               !inner.contains(each.operands[1]);
    });
    return loop != node.body().nodes.end() ? &*loop : nullptr;
}

class StepSharer : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Values rewrite(const Node& node) override {
        const Node* steps = is_in_walk_ ? nullptr : steps_in(node);
        const llvm::SaveAndRestore inside(is_in_walk_, is_in_walk_ || node.is<Walk>());
        if (steps == nullptr)
            return copy(node);
        Builder& b = builder();
        const Value is_shared = is_worth_sharing(*node.as<Walk>(), *steps);
        b.open();
        Region shared = b.close(fold_stored_terms(node));
        b.open();
        return b.branch(is_shared, std::move(shared), b.close(copy(node)));
    }

    Value is_worth_sharing(const Walk& walk, const Node& steps) {
        Builder& b = builder();
        const auto real = [&](const Value& value) { return b.cast(value, ScalarType::F64); };
        const Value records = b.extent(walk.count());
        const Value threads = b.make(Threads{}, {}, Type::scalar(ScalarType::I64));
        const Value are_few = b.apply(
            Op::And,
            {b.apply(Op::Le, {Value::index(fewest_records), records}),
             b.apply(Op::Lt,
                     {records, b.apply(Op::Mul, {threads, Value::index(rt::blocked_leaf)})})});
        const Value all_steps =
            b.apply(Op::Mul, {real(records), real(b.apply(Op::Sub, {mapped(steps.operands[1]),
                                                                    mapped(steps.operands[0])}))});
        return b.apply(
            Op::And,
            {are_few, b.apply(Op::Le, {Value::real(ScalarType::F64, fewest_steps), all_steps})});
    }

    Values fold_stored_terms(const Node& node) {
        Builder& b = builder();
        const Walk& fold = *node.as<Walk>();
        Values buffers;
        for (const Value& term : node.body().yields) {
            buffers.push_back(b.make(Allocate{}, {}, Type::buffer(term.element(), fold.domain)));
            buffers.back().suggest_name("terms");
        }
        b.walk({fold.domain, {}, Order::Any, fold.origins}, [&](const Value& position) {
            for (const auto [buffer, term] :
                 llvm::zip(buffers, inline_region(node.body(), {&position, 1})))
                b.store(buffer, position, term);
            return Values();
        });
        return b.walk(fold, [&](const Value& position) {
            Values terms;
            for (const Value& buffer : buffers)
                terms.push_back(b.load(buffer, position));
            return terms;
        });
    }

    bool is_in_walk_ = false;
};

} // namespace

void run_long_steps(Function& function, const Target& /*target*/) {
    if (!any_node(function.body, [](const Node& node) { return steps_in(node) != nullptr; }))
        return;
    Function versioned = function;
    rewrite_with<StepSharer>(versioned.body);
    // An allocation after a write would cost every call a copy of its `mut` arguments.
    if (fails_after_writing(versioned) == fails_after_writing(function))
        function = std::move(versioned);
}

} // namespace kiln::passes
