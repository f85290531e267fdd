// The diagonal inner product on one side of an operator. A null Space has none of its own.
#pragma once

#include "frontend/lower/operators/tree.h"

namespace kiln::frontend::linear {

struct Weights {
    /// What it is made of, so that two block operators can be seen to have the same weights.
    struct Piece {
        ir::Extent length;
        std::optional<Operand> values; // to compare; ones if there are none
    };
    std::vector<Piece> pieces;
    Operand values;
};

/// Checks that they are positive. `values` are floats, and `source` is them, or the integers that
/// they were made from.
Space weighted_by(Context& cx, const Operand& source, const Operand& values);

/// That of two operators which act on one space. `side` is "domain" or "range".
Space shared_space(Context& cx, const Space& a, const Space& b, const std::string& side);

/// End to end, for spaces of those lengths.
Space joined_spaces(Context& cx, const std::vector<Space>& spaces, const ir::Shape& lengths);

/// `W^-1 A^T V`
Tree adjoint_of(Context& cx, const LinearOperator& a);

} // namespace kiln::frontend::linear
