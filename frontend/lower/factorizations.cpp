#include "frontend/lower/factorizations.h"

#include "frontend/lower/arrays.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/shapes.h"
#include "kiln/abi/factorizations.h"

namespace kiln::frontend {
namespace {

using ir::Builder;
using ir::Extent;
using ir::Op;
using ir::Shape;
using PartKind = FactorPart::Kind;

/// Square matrices over leading axes.
struct Matrices {
    Value stored;
    Shape batch;
    Extent order;

    ir::Type array(ScalarType type, const Shape& each) const {
        return ir::Type::array(type, ir::join(batch, each));
    }
};

Matrices matrices_of(const Value& stored) {
    const Shape& shape = stored.type().shape;
    return {stored, take(shape, shape.size() - 2), shape.back()};
}

Value stored_as(Context& cx, const Operand& operand, ScalarType type, const Shape& shape) {
    return store(cx, *broadcast(cx, adapt(cx, operand, type), shape).as<Array>());
}

Matrices symmetric_argument(const BuiltinCall& call) {
    Context& cx = call.cx;
    const Operand a = call.number(0);
    const Shape shape = shape_of(a);
    const std::size_t rank = shape.size();
    if (rank < (is_batched(cx, shape) ? 3U : 2U) || !agree(cx, {shape[rank - 2]}, {shape.back()}))
        cx.fail("not-square",
                quote(call.name) + " needs square matrices, but this is " + cx.describe(a),
                "the last two axes must have the same extent, as in `f64[..., n, n]`");
    const ScalarType type = is_float(element_type(a)) ? element_type(a) : ScalarType::F64;
    const Shape square = ir::join(take(shape, rank - 2), {shape.back(), shape.back()});
    return matrices_of(stored_as(cx, *with_shape(cx, a, square), type, square));
}

/// The routine's arrays, and then its outcome, which is checked for a lack of memory.
Values run(const BuiltinCall& call, const std::string& routine, const std::string& remark,
           const Values& operands, const std::vector<ir::Type>& outputs) {
    Context& cx = call.cx;
    Values results;
    for (const ir::Type& type : outputs) {
        require_storable(cx, type.shape);
        results.emplace_back(type);
    }
    results.emplace_back(ir::Type::scalar(ScalarType::I64));
    const ir::Intrinsic intrinsic{routine, outputs.size(), {cx.origin(call.name)}, remark};
    results = cx.builder.append({intrinsic, operands, {}, results, cx.here()});
    cx.check(cx.builder.apply(Op::Ne, {results.back(), Value::index(rt::no_memory)}),
             KILN_ERROR_MEMORY, {"cannot allocate the workspace of " + quote(call.name)});
    return results;
}

Values leading_operands(Builder& builder, const Matrices& a) {
    return {a.stored, builder.extent(ir::element_count(a.batch)), builder.extent(a.order)};
}

/// The message begins with `noun`, and gives its position only if there can be several.
void check_outcome(Context& cx, const Value& outcome, const Shape& batch, const std::string& noun,
                   const Value& position, std::vector<std::string> text, Values numbers = {}) {
    if (batch.empty()) {
        text[0].insert(0, "the " + noun);
    } else {
        text.insert(text.begin(), noun + " ");
        numbers.insert(numbers.begin(), position);
    }
    cx.check(cx.builder.apply(Op::Eq, {outcome, Value::index(rt::no_failure)}), KILN_ERROR_VALUE,
             std::move(text), numbers);
}

Array lower_triangle(const Value& l) {
    Array array = stored_array(l);
    array.part = {PartKind::Lower, l};
    return array;
}

Operand lower_cholesky(const BuiltinCall& call) {
    Context& cx = call.cx;
    Builder& builder = cx.builder;
    const Matrices a = symmetric_argument(call);
    const bool checks = call.keyword("check") == nullptr || call.flag("check");
    const Values results =
        run(call, "cholesky", "factors in tiles, with a workspace of up to one matrix per thread",
            leading_operands(builder, a),
            {a.stored.type(), a.array(ScalarType::Bool, a.batch.empty() ? Shape{1} : Shape{})});
    if (checks) {
        const Values position = {results[2], builder.extent(a.order)};
        check_outcome(cx, results[2], a.batch, "matrix", builder.apply(Op::FloorDiv, position),
                      {" is not positive definite: pivot ", " is not a positive number"},
                      {builder.apply(Op::Mod, position)});
    }
    const Operand ok = a.batch.empty()
                           ? Operand(typed(builder.read(results[1], Values{Value::index(0)})))
                           : stored_array(results[1]);
    return Group{{"l", "ok"}, {lower_triangle(results[0]), ok}, true};
}

Value threshold_of(const BuiltinCall& call, ScalarType type) {
    Context& cx = call.cx;
    const ast::Expression* written = call.keyword("u");
    if (written == nullptr)
        return Value::real(type, 0.01);
    const Operand given = convert(cx, call.number(*written), {ScalarType::F64, {}}, "`u=`");
    const Value u = given.as<Scalar>()->value;
    const Values bounds = {cx.builder.apply(Op::Le, {Value::number(u.element(), 0), u}),
                           cx.builder.apply(Op::Le, {u, Value::real(u.element(), 0.5)})};
    cx.require(cx.builder.apply(Op::And, bounds), "bad-argument", KILN_ERROR_VALUE,
               {"the threshold `u=` must be from 0 to 0.5"});
    return cx.builder.cast(u, type);
}

/// D as a matrix, which is a view of its diagonal and the one below.
Array block_diagonal(const Value& pivots, const Shape& shape) {
    Array d = computed_array(pivots.element(), shape, [pivots](Builder& b, Values indices) {
        const Values pair(indices.end() - 2, indices.end());
        const Value distance = b.apply(Op::Abs, {b.apply(Op::Sub, pair)});
        indices.end()[-2] = b.apply(Op::Min, {distance, Value::index(1)});
        indices.end()[-1] = b.apply(Op::Min, pair);
        return b.select(b.apply(Op::Le, {distance, Value::index(1)}), b.read(pivots, indices),
                        Value::number(pivots.element(), 0));
    });
    d.only_moves = true;
    d.part = {PartKind::Pivots, pivots};
    return d;
}

Operand lower_ldlt(const BuiltinCall& call) {
    const Matrices a = symmetric_argument(call);
    const ScalarType type = a.stored.element();
    const Value threshold = threshold_of(call, type);
    const Values results = run(
        call, "ldlt", "factors in tiles with pivoting, with a workspace of one matrix per thread",
        ir::join(leading_operands(call.cx.builder, a), Values{threshold}),
        {a.stored.type(), a.array(type, {2, a.order}), a.array(ScalarType::I64, {a.order})});
    Array permutation = stored_array(results[2]);
    permutation.bounds = Bounds{0, a.order - 1};
    return Group{{"l", "d", "perm"},
                 {lower_triangle(results[0]), block_diagonal(results[1], a.stored.type().shape),
                  permutation},
                 true};
}

/// What `solve` is given: a factor, or one of its triangles.
struct Solver {
    std::string routine;
    Matrices l;
    Values pivoting = {}; // the pivots and the permutation of `ldlt`
};

Solver solver_of(const Group& factor) {
    const Matrices l = matrices_of(factor.members[0].as<Array>()->stored);
    const auto* d = factor.members[1].as<Array>();
    if (d == nullptr || !d->part)
        return {"substitute<Sweeps::Both>", l};
    return {"solve_ldlt", l, {d->part->source, factor.members[2].as<Array>()->stored}};
}

Solver solver_of(Context& cx, const Operand& operand) {
    if (const auto* group = operand.as<Group>(); group != nullptr && group->is_factor)
        return solver_of(*group);
    const auto* array = operand.as<Array>();
    if (array == nullptr || !array->part || array->part->kind == PartKind::Pivots)
        cx.fail("not-a-factor",
                "`solve` needs a factor, or its `.l` or `.l.mT`, but this is " +
                    cx.describe(operand),
                "factor the matrix first: `solve(cholesky(a), b)` if it is positive definite, or "
                "`solve(ldlt(a), b)` if it is symmetric");
    return {array->part->kind == PartKind::Lower ? "substitute<Sweeps::Forward>"
                                                 : "substitute<Sweeps::Backward>",
            matrices_of(array->part->source)};
}

/// As in NumPy, only one axis makes a vector. But so does one for each matrix, where that is the
/// only way in which the shapes fit.
bool holds_vectors(const Context& cx, const Shape& shape, const Matrices& l) {
    return shape.size() == (is_batched(cx, shape) ? 2 : 1) ||
           (shape == ir::join(l.batch, {l.order}) && shape.end()[-2] != l.order);
}

Operand lower_solve(const BuiltinCall& call) {
    Context& cx = call.cx;
    const Solver solver = solver_of(cx, call.argument(0));
    const Matrices& l = solver.l;
    const Operand b = call.number(1);
    const Shape given = shape_of(b);
    const std::size_t own_axes = given.empty() || holds_vectors(cx, given, l) ? 1 : 2;
    if (given.size() < own_axes + (is_batched(cx, given) ? 1 : 0) ||
        !agree(cx, {given[given.size() - own_axes]}, {l.order}))
        cx.fail("shape-mismatch",
                "`solve` cannot apply a factor of " + cx.describe(l.stored.type().shape) + " to " +
                    cx.describe(b),
                "the right side is a vector or a matrix with as many rows as the factor");
    const Shape leading = take(given, given.size() - own_axes);
    const Shape each = ir::join({l.order}, drop(given, leading.size() + 1));
    const Shape batch = common_shape(cx, {l.batch, leading});
    const ScalarType type = common_type(cx, {stored_array(l.stored), b});

    const bool shares_factor = l.batch.empty();
    Values operands;
    for (const Value& part : ir::join({l.stored}, solver.pivoting))
        operands.push_back(stored_as(
            cx, stored_array(part), is_float(part.element()) ? type : part.element(),
            ir::join(shares_factor ? Shape() : batch, drop(part.type().shape, l.batch.size()))));
    const Value sides =
        stored_as(cx, *with_shape(cx, b, ir::join(leading, each)), type, ir::join(batch, each));
    const Values sizes = {cx.builder.extent(ir::element_count(batch)), cx.builder.extent(l.order),
                          cx.builder.extent(own_axes == 1 ? 1 : each[1]),
                          Value::boolean(shares_factor)};
    const Values results = run(call, solver.routine, "substitutes in index order, with FMA",
                               ir::join(ir::join(operands, Values{sides}), sizes), {sides.type()});
    if (!solver.pivoting.empty())
        check_outcome(cx, results[1], batch, "system", results[1],
                      {" is singular and has no solution"});
    return stored_array(results[0]);
}

Operand lower_inertia(const BuiltinCall& call) {
    Context& cx = call.cx;
    const Operand operand = call.argument(0);
    const auto* factor = operand.as<Group>();
    if (factor == nullptr || !factor->is_factor)
        cx.fail("not-a-factor", "`inertia` needs a factor, but this is " + cx.describe(operand),
                "factor the matrix first: `inertia(ldlt(a))`");
    const Solver solver = solver_of(*factor);
    Values operands = leading_operands(cx.builder, solver.l);
    const bool has_pivots = !solver.pivoting.empty();
    if (has_pivots)
        operands[0] = solver.pivoting[0];
    const ir::Intrinsic counting{has_pivots ? "ldlt_inertia" : "cholesky_inertia",
                                 1,
                                 {cx.origin(call.name)},
                                 "counts the signs of the pivots"};
    return stored_array(cx.builder.make(counting, operands, solver.l.array(ScalarType::I64, {3})));
}

} // namespace

std::map<std::string, Builtin> factorization_builtins() {
    return {{"cholesky", {1, 1, lower_cholesky, {"check"}}},
            {"ldlt", {1, 1, lower_ldlt, {"u"}}},
            {"solve", {2, 2, lower_solve}},
            {"inertia", {1, 1, lower_inertia}}};
}

Operand as_transpose_of(const Operand& original, Operand transposed) {
    const auto* array = original.as<Array>();
    if (array != nullptr && array->part && array->part->kind != PartKind::Pivots)
        std::get<Array>(transposed.kind).part = {
            array->part->kind == PartKind::Lower ? PartKind::Upper : PartKind::Lower,
            array->part->source};
    return transposed;
}

} // namespace kiln::frontend
