#include "frontend/lower/operators/builtins.h"

#include "frontend/lower/arrays.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/lengths.h"
#include "frontend/lower/operators/algebra.h"
#include "frontend/lower/operators/closure.h"
#include "frontend/lower/operators/elements.h"
#include "frontend/lower/operators/fuse.h"
#include "frontend/lower/operators/weights.h"
#include "frontend/lower/shapes.h"

namespace kiln::frontend::linear {
namespace {

using MakeTree = llvm::function_ref<Tree(const Operand&)>;

bool has_rank(const Context& cx, const Operand& x, std::size_t rank) {
    return x.as<Array>() != nullptr && shape_of(x).size() == rank && !is_batched(cx, shape_of(x));
}

[[noreturn]] void fail_argument(const BuiltinCall& call, const std::string& wanted,
                                const Operand& given, const std::string& hint = "") {
    call.cx.fail("bad-argument",
                 quote(call.name) + " takes " + wanted + ", but this is " + call.cx.describe(given),
                 hint);
}

/// As floats, and computed now, however often the operator is applied.
Operand kept_as_floats(Context& cx, const Operand& x) {
    return keep(cx, cast(cx, x, is_float(element_type(x)) ? element_type(x) : ScalarType::F64));
}

LinearOperator over_array(Context& cx, const Operand& x, MakeTree make) {
    return promoted(cx, {make(kept_as_floats(cx, x))}, x);
}

LinearOperator dense_over(Context& cx, const Operand& matrix) {
    return over_array(cx, matrix, [](const Operand& kept) { return dense(kept); });
}

ir::Extent extent_argument(const BuiltinCall& call, std::size_t i) {
    return checked_length(call.cx, to_index(call.cx, call.argument(i), "an extent"), "extent");
}

LinearOperator operator_argument(const BuiltinCall& call) {
    const Operand given = call.argument(0);
    if (given.as<LinearOperator>() == nullptr)
        fail_argument(call, "an operator", given);
    return *given.as<LinearOperator>();
}

/// `of_matrices` makes one operator of a rank-3 array.
Operators listed_operators(const BuiltinCall& call, MakeTree of_matrices) {
    Context& cx = call.cx;
    Operators parts;
    for (std::size_t i = 0; i < call.size(); ++i) {
        const Operand given = call.argument(i);
        if (const auto* part = given.as<LinearOperator>())
            parts.push_back(*part);
        else if (has_rank(cx, given, 2))
            parts.push_back(dense_over(cx, given));
        else if (has_rank(cx, given, 3))
            parts.push_back(over_array(cx, given, of_matrices));
        else
            fail_argument(call, "operators, matrices or arrays of matrices", given,
                          call.name.ends_with("stack")
                              ? "to join arrays, write `stack(a, b)` or `concat(a, b)`"
                              : "");
    }
    return parts;
}

Operand lower_dense(const BuiltinCall& call) {
    const Operand matrix = call.argument(0);
    if (!has_rank(call.cx, matrix, 2))
        fail_argument(call, "a matrix", matrix);
    return dense_over(call.cx, matrix);
}

Operand lower_diag(const BuiltinCall& call) {
    const Operand entries = call.argument(0);
    if (!has_rank(call.cx, entries, 1))
        fail_argument(call, "a vector", entries,
                      has_rank(call.cx, entries, 2)
                          ? "the diagonal of a matrix is `a[arange(n), arange(n)]`"
                          : "");
    return over_array(call.cx, entries, [](const Operand& kept) { return diagonal(kept); });
}

Operand lower_identity(const BuiltinCall& call) {
    return LinearOperator{.tree = identity(extent_argument(call, 0)), .is_scalar = true};
}

Operand lower_zero(const BuiltinCall& call) {
    const ir::Extent rows = extent_argument(call, 0);
    return LinearOperator{zero(rows, extent_argument(call, 1))};
}

Operand lower_matfree(const BuiltinCall& call) {
    const ir::Shape shape = {extent_argument(call, 0), extent_argument(call, 1)};
    const MatrixFree functions{closure_of(call.cx, *call.syntax.operands[2], shape[1], shape[0]),
                               closure_of(call.cx, *call.syntax.operands[3], shape[0], shape[1])};
    return LinearOperator{std::make_shared<const Node>(Node{functions, shape[0], shape[1]})};
}

Operand lower_compose(const BuiltinCall& call) {
    Context& cx = call.cx;
    const auto of_matrices = [&](const Operand& matrices) {
        const ir::Shape shape = shape_of(matrices);
        if (!agree(cx, {shape[1]}, {shape[2]}))
            fail_argument(call, "an array only of square matrices", matrices);
        return chain_of(relabelled(cx, matrices, {shape[0], shape[2], shape[2]}));
    };
    return composed(cx, listed_operators(call, of_matrices));
}

Builtin block_operator(Layout layout) {
    return {1, any_number, [layout](const BuiltinCall& call) -> Operand {
                const auto of_matrices = [&](const Operand& matrices) {
                    return stacked(layout, dense(matrices));
                };
                return joined_blocks(call.cx, layout, listed_operators(call, of_matrices));
            }};
}

Operand lower_weighted(const BuiltinCall& call) {
    Context& cx = call.cx;
    LinearOperator a = operator_argument(call);
    const auto weigh = [&](const std::string& side, const ir::Extent& length, Space& space) {
        const ast::Expression* written = call.keyword(side);
        if (written == nullptr)
            return;
        const Operand values = call.lower(*written);
        if (!has_rank(cx, values, 1) || !agree(cx, shape_of(values), {length}))
            cx.fail("shape-mismatch", "the " + side + " needs weights of " +
                                          cx.describe(ir::Shape{length}) + ", but this is " +
                                          cx.describe(values));
        a = promoted(cx, a, values);
        a.is_scalar = false;
        const Operand floats = kept_as_floats(cx, values);
        const bool is_copy = !adapts(values) && !is_float(element_type(values));
        space = weighted_by(cx, is_copy ? values : floats, floats);
    };
    weigh("domain", a.tree->columns, a.domain);
    weigh("range", a.tree->rows, a.range);
    return a;
}

Operand lower_fuse(const BuiltinCall& call) {
    LinearOperator a = operator_argument(call);
    a.tree = fused(call.cx, a.tree, a.type, call.flag("materialize"));
    return a;
}

} // namespace

std::map<std::string, Builtin> operator_builtins() {
    return {
        {"dense", {1, 1, lower_dense}},
        {"diag", {1, 1, lower_diag}},
        {"identity", {1, 1, lower_identity}},
        {"zero", {2, 2, lower_zero}},
        {"matfree", {4, 4, lower_matfree}},
        {"compose", {1, any_number, lower_compose}},
        {"blockdiag", block_operator(Layout::Diagonal)},
        {"vstack", block_operator(Layout::Vertical)},
        {"hstack", block_operator(Layout::Horizontal)},
        {"weighted", {1, 1, lower_weighted, {"domain", "range"}}},
        {"fuse", {1, 1, lower_fuse, {"materialize"}}},
    };
}

} // namespace kiln::frontend::linear
