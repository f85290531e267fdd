// Finds consecutive walks over the same rows, whose rows do not depend on each other.
#pragma once

#include "passes/row_blocks/reach.h"

namespace kiln::passes {

struct Chain {
    std::size_t first = 0;
    std::size_t end = 0; // of the nodes that it spans
    std::size_t axes = 0;
    /// Walks, and loops of walks. The other nodes that it spans can run ahead of it.
    std::vector<const ir::Node*> links = {};
    std::vector<const ir::Node*> walks = {}; // those in loops too
    std::vector<Footprint> footprints = {};  // of each walk
    Footprint footprint = {};

    ir::Shape rows_of(const ir::Node& walk) const {
        return take(walk.as<ir::Walk>()->domain, axes);
    }
    ir::Shape rows() const { return rows_of(*walks.back()); }
    bool has_loops() const;

    /// Whether it is only walks, each of which keeps to its own row of what any of them writes.
    bool is_plain() const;
};

/// Some rows of a chain, and the memory that stands in for whole buffers while they run.
struct Block {
    ir::Extent first;
    ir::Extent rows;
    ir::Values local; // the buffers that nothing but the chain uses
    ir::ValueMap<ir::Value> scratch;
};

using ChainTest = llvm::function_ref<bool(const Chain&)>;

/// Calls `replace` in place of the links of the longest chains that are sound, where they suit,
/// also inside loops and branches.
void replace_chains(ir::Region& region, ir::IndexAlgebra& algebra, ChainTest suits,
                    llvm::function_ref<void(ir::Builder&, const Chain&)> replace,
                    ChainTest is_sound = nullptr);

} // namespace kiln::passes
