// The rows of a walk: runs of positions, such as those within which no index needs a division.
#pragma once

#include "ir/function.h"
#include "passes/nests/index_rewriter.h"

namespace kiln::passes {

/// The length of the longest rows that need the fewest divisions, or nothing if the whole walk is
/// such a row. The algebra has to learn the walk again afterwards.
std::optional<ir::Extent> row_length(ir::IndexAlgebra& algebra, const ir::Node& walk);

/// Whether the walk is plain arithmetic on arrays of such short rows, on arrays with an element for
/// each row, and on single rows. Its lanes can then run straight through the first kind.
bool is_periodic(ir::IndexAlgebra& algebra, const ir::Node& walk, const ir::Extent& length);

/// Adds a walk over the rows with a walk along each inside it, and returns the folds.
ir::Values split_into_rows(IndexRewriter& rewriter, const ir::Node& walk, const ir::Extent& length,
                           ir::Spread spread);

/// Whether the walk is plain arithmetic on some array that it reads down the rows, not along them,
/// or with gaps that are the same in each row.
bool transposes(ir::IndexAlgebra& algebra, const ir::Node& walk, const ir::Extent& length);

/// Adds a walk over bands of rows, whose lanes go along the band and down it in an inner loop. The
/// lines of a transposed array are then used up while they are in cache.
void split_into_bands(IndexRewriter& rewriter, const ir::Node& walk, const ir::Extent& length,
                      ir::SymbolSupply& symbols);

/// Adds a copy of the walk that covers only some of the rows, which its first `axes` axes count.
/// As it goes, it prefetches as many rows after those of buffers that have its own size.
void restrict_to_rows(IndexRewriter& rewriter, const ir::Node& walk, std::size_t axes,
                      const ir::Extent& first, const ir::Extent& rows,
                      const ir::Values& prefetched = {});

} // namespace kiln::passes
