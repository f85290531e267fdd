#include "frontend/lower/operators/weights.h"

#include "frontend/lower/arithmetic.h"
#include "frontend/lower/joining.h"
#include "frontend/lower/operators/elements.h"
#include "frontend/lower/reductions.h"

#include <algorithm>

namespace kiln::frontend::linear {
namespace {

bool is_same_piece(const Weights::Piece& a, const Weights::Piece& b) {
    if (a.values && b.values)
        return is_same_array(*a.values, *b.values);
    return !a.values && !b.values && a.length == b.length;
}

} // namespace

Space weighted_by(Context& cx, const Operand& source, const Operand& values) {
    const Operand zero = typed(Value::number(element_type(values), 0));
    const Operand are_positive = reduce(cx, "all", apply(cx, ir::Op::Lt, {zero, values}, "<"));
    cx.check(are_positive.as<Scalar>()->value, KILN_ERROR_VALUE, {"weights must be positive"});
    return std::make_shared<const Weights>(Weights{{{shape_of(values)[0], source}}, values});
}

Space shared_space(Context& cx, const Space& a, const Space& b, const std::string& side) {
    if (a && b && !std::ranges::equal(a->pieces, b->pieces, is_same_piece))
        cx.fail("weights-mismatch",
                "these operators share a " + side + ", but give it different weights",
                "pass both the same named array, or weight only the whole");
    return a ? a : b;
}

Space joined_spaces(Context& cx, const std::vector<Space>& spaces, const ir::Shape& lengths) {
    if (spaces.size() == 1 || std::ranges::count(spaces, nullptr) == std::ssize(spaces))
        return spaces[0];
    Weights whole;
    Operands values;
    for (const auto& [space, length] : llvm::zip(spaces, lengths)) {
        values.push_back(space ? space->values : filled(cx, ScalarType::F32, 1, {length}));
        if (space)
            llvm::append_range(whole.pieces, space->pieces);
        else
            whole.pieces.push_back({length, std::nullopt});
    }
    whole.values = held(cx, concat(cx, values, 0), "weighted");
    return std::make_shared<const Weights>(std::move(whole));
}

Tree adjoint_of(Context& cx, const LinearOperator& a) {
    Trees factors = {transposed(a.tree)};
    if (a.domain)
        factors.insert(factors.begin(), diagonal(a.domain->values, true));
    if (a.range)
        factors.push_back(diagonal(a.range->values));
    return product(cx, factors);
}

} // namespace kiln::frontend::linear
