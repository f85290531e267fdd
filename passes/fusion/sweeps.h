// What the rules of fusion ask about a sweep.
#pragma once

#include "ir/node.h"

namespace kiln::passes {

/// Whether each yield is one term, or one element of an array over the sweep's own domain.
bool gives_scalars(const ir::Node& sweep);
/// Whether the node is such a sweep, and folds nothing.
bool is_plain_map(const ir::Node& node);

bool reduces_an_axis(const ir::Node& sweep);
bool folds_only_short_axes(const ir::Node& sweep);
/// Whether both fold along an axis of some array that they share, and so want the same lanes. A
/// matrix of sums in index order stays alone, where it can become a product.
bool reduce_alike(const ir::Node& a, const ir::Node& b);
/// Whether it reads elements of some array more than once, through a broadcast or windows.
bool replicates(const ir::Node& sweep);

/// The arrays that the node would rather change in place.
ir::Values replaced_arrays(const ir::Node& node);

struct Reading {
    bool is_own = true;  // every read is of the sweep's own element
    bool is_once = true; // few elements, if any, are read twice
    int places = 0;      // with different indices
};

/// Nothing unless the node only reads elements of the array, and is a sweep or a loop that fills an
/// array in order.
std::optional<Reading> reading_of(const ir::Node& node, const ir::Value& array);

} // namespace kiln::passes
