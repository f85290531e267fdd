// Where the lanes of a load or a store lie in memory.
#pragma once

#include "ir/rewriter.h"
#include "ir/variation.h"

namespace kiln::passes {

/// Those of one walk, which `rewriter` is vectorising.
class Accesses {
public:
    /// `first` is the position of the first lane.
    Accesses(ir::Rewriter& rewriter, ir::IndexAlgebra& algebra, const ir::Node& walk,
             ir::Value first);

    /// For a gather, the caller has the operands.
    struct Pattern {
        ir::Access access = ir::Access::Gather;
        ir::Value position;
        ir::Values more;
    };

    /// `mask` is null if the access runs on every live lane.
    Pattern pattern_of(const ir::Node& access, const ir::Value& mask);

private:
    ir::Value at_first_lane(const ir::Extent& index);
    Pattern periodic_pattern(const ir::Extent& index);
    std::optional<Pattern> as_column(const ir::Node& store, const ir::Extent& stride);

    ir::Rewriter& rewriter_;
    ir::IndexAlgebra& algebra_;
    const ir::Node& walk_;
    ir::Value first_;
    ir::Variation lanes_;
};

} // namespace kiln::passes
