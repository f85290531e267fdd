// Copies a function with the bodies of its walks on vectors.
#pragma once

#include "ir/traversal.h"
#include "passes/vectorize/accesses.h"

namespace kiln::passes {

class Vectorizer : public ir::Rewriter {
public:
    Vectorizer(ir::Builder& builder, const ir::Region& body)
        : Rewriter(builder), algebra_(body), uses_(count_uses(body)) {}

private:
    // vectorizer.cpp: walks, operations and memory
    ir::Values rewrite(const ir::Node& node) override;
    ir::Value widen(const ir::Value& value);
    ir::Values widen(ir::Values values);
    ir::Region vectorize_body(const ir::Region& body, const ir::Values& parameters,
                              llvm::function_ref<ir::Values()> arguments);
    ir::Values vectorize_walk(const ir::Node& node);
    ir::Values vectorize_pairs(const ir::Node& node);
    ir::Values vectorize_apply(const ir::Node& node);
    ir::Value lowest_of_sum(const ir::Values& operands);
    ir::Values vectorize_access(const ir::Node& node);
    ir::Values vectorize_prefetch(const ir::Node& node);

    // masks.cpp: branches and loops
    ir::Value both(const ir::Value& a, const ir::Value& b);
    ir::Value any_lane(const ir::Value& mask);
    ir::Values keep_branch(const ir::Node& node);
    ir::Values if_any_lane(const ir::Value& mask, const ir::Values& otherwise,
                           llvm::function_ref<ir::Values()> body);
    ir::Values run_if_any_lane(const ir::Region& region, const ir::Values& arguments);
    ir::Values masked_side(const ir::Region& side, const ir::Value& condition);
    ir::Values mask_branch(const ir::Node& node);
    ir::Values open_loop(const ir::Node& node, const ir::Values& starts);
    ir::Values vectorize_loop(const ir::Node& node);
    void note_needed_sides(const ir::Node& loop);
    ir::Values masked_loop(const ir::Node& node, const ir::Values& bounds, const ir::Values& starts,
                           const ir::Value& active, const ir::Value& entry = {});

    ir::IndexAlgebra algebra_;
    ir::ValueMap<int> uses_;
    ir::ValueMap<std::size_t> needed_side_; // of results of branches
    Accesses* accesses_ = nullptr;          // of the walk at hand
    ir::ValueMap<ir::Value> lowest_lane_;   // of vectors that count up with the position
    ir::ValueMap<ir::Value>
        narrow_forms_; // of widened integers, with which a gather keeps its lanes
    ir::Value live_;
    ir::Value mask_; // the lanes for which the code at hand runs
};

} // namespace kiln::passes
