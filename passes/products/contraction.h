// Recognises a walk that is a batch of matrix products, however it was spelled.
#pragma once

#include "ir/builder.h"
#include "ir/index_algebra.h"

namespace kiln::passes {

/// Each axis of the walk is of one kind, by which of the two factors changes along it.
enum class Axis : std::uint8_t { Batch, Row, Column };

struct Contraction {
    const ir::Node* walk = nullptr;
    const ir::Node* sum = nullptr; // the loop over the depth
    ir::Value left;
    ir::Value right;
    bool is_fused = false;
    ir::Extent depth;
    std::vector<Axis> axes;

    ir::Shape shape_of(Axis kind) const;

    /// Whether several ranks share out the first axis of that kind.
    bool is_shared(Axis kind) const { return walk->as<ir::Walk>()->is_shared && axes[0] == kind; }
    /// In the walk, of the element at these positions in the batch, the rows and the columns.
    ir::Extent position(ir::IndexAlgebra& algebra, const ir::Extent& batch, const ir::Extent& row,
                        const ir::Extent& column) const;
};

/// The two factors of the term that a loop adds to its one value, which starts as a constant.
struct SummedProduct {
    const ir::Node* step; // `sum + a * b`, or `fma(a, b, sum)`
    ir::Values factors;
};
std::optional<SummedProduct> find_summed_product(const ir::Node& loop);

/// The algebra has to learn the walk again afterwards.
std::optional<Contraction> find_contraction(ir::IndexAlgebra& algebra, const ir::Node& walk);

/// Lets `make` build what stands for each contraction among the region's own nodes.
void replace_contractions(ir::Region& region, ir::IndexAlgebra& algebra,
                          llvm::function_ref<void(ir::Builder&, const Contraction&)> make);

} // namespace kiln::passes
