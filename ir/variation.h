// How the values of a region change with one loop position.
#pragma once

#include "ir/index_algebra.h"

#include <set>

namespace kiln::ir {

/// It holds until the algebra learns the region again.
class Variation {
public:
    Variation(IndexAlgebra& algebra, const Region& region, const Value& position);

    bool varies(const Value& value) const;
    bool varies(const Extent& polynomial) const;
    /// What an index gains from one position to the next, if that is always the same.
    std::optional<Extent> stride(const Value& index) const { return stride(algebra_.of(index)); }
    std::optional<Extent> stride(const Extent& polynomial) const;
    /// Whether it takes a quotient of something that varies.
    bool divides(const Value& index) const;

private:
    void visit(const Region& region);
    bool visit(const Node& node);

    IndexAlgebra& algebra_;
    Extent position_;
    ValueSet values_;
    std::set<Symbol> extents_;
};

} // namespace kiln::ir
