#include "frontend/lower/control.h"

#include "frontend/lower/arrays.h"
#include "frontend/lower/bounds.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/expressions.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

/// One side of a branch, lowered but still open to conversions of its value.
struct Side {
    ir::Region region;
    Operand value;
    UsedVariables::State variables;
};

Side lower_side(Context& cx, UsedVariables& used, llvm::function_ref<Operand()> lower) {
    cx.builder.open();
    Operand value = lower();
    return {cx.builder.close(), std::move(value), used.take()};
}

Type joint_type(Context& cx, const Operand& a, const Operand& b) {
    if (a.as<Group>() != nullptr || b.as<Group>() != nullptr)
        cx.fail("type-mismatch", "each side of this `if` must give one value");
    if (a.as<LinearOperator>() != nullptr || b.as<LinearOperator>() != nullptr)
        cx.fail("misplaced-operator", "an `if` cannot choose between operators",
                "apply them on each side, as in `if (c) A @ x else B @ x`");
    Type type = type_of(a);
    if (a.is_numeric() && b.is_numeric())
        type.element = common_type(cx, {a, b});
    for (const Operand* operand : {&a, &b})
        for (const ir::Extent& extent : shape_of(*operand))
            if (!cx.extents.is_in_scope(extent))
                cx.fail("shape-mismatch",
                        "the shape of this `if` depends on the side that is taken",
                        "make the array before the `if`");
    return type;
}

void yield_value(Context& cx, Side& side, const Type& type) {
    const Values state = side.region.yields;
    cx.builder.reopen(std::move(side.region));
    side.value = as_variable(cx, convert(cx, side.value, type, "one side of this `if`"));
    side.region = cx.builder.close(ir::join(state, values_of(side.value)));
}

bool is_nothing(const Operand& operand) {
    return operand.as<Group>() != nullptr && operand.as<Group>()->members.empty();
}

} // namespace

Operand branch(Context& cx, const Value& condition, llvm::function_ref<Operand()> then_side,
               llvm::function_ref<Operand()> else_side) {
    const ir::Location location = cx.here();
    UsedVariables used(*cx.frame, /*is_loop=*/false);
    Side first = lower_side(cx, used, then_side);
    Side second = lower_side(cx, used, else_side);
    first.region.yields = used.flatten(first.variables);
    second.region.yields = used.flatten(second.variables);
    cx.at(location);
    const Operands written = {first.value, second.value};
    if (!is_nothing(first.value) || !is_nothing(second.value)) {
        const Type type = joint_type(cx, first.value, second.value);
        yield_value(cx, first, type);
        yield_value(cx, second, type);
    }
    const Values results =
        cx.builder.branch(condition, std::move(first.region), std::move(second.region));
    std::span<const Value> rest = results;
    used.assign(rest);
    if (first.value.as<Scalar>() != nullptr)
        return either(cx.extents, rest[0], *written[0].as<Scalar>(), *written[1].as<Scalar>());
    return with_values(without_position(first.value), rest);
}

void loop(Context& cx, ir::Loop loop, const Scalar& begin, const Scalar& end,
          llvm::function_ref<Value(const Scalar& counter)> body) {
    const ir::Location location = cx.here();
    Scalar counter = typed(Value(ir::Type::scalar(ScalarType::I64)));
    counter.bounds = range_bounds(begin, end);
    UsedVariables used(*cx.frame, /*is_loop=*/true);
    cx.builder.open();
    const Value stop = body(counter);
    ir::Region region = cx.builder.close(ir::join(used.flatten(used.take()), {&stop, 1}));
    region.parameters = ir::join({counter.value}, used.flatten(used.carried()));
    cx.at(location);
    loop.breaks = true;
    const Values results = cx.builder.loop(std::move(loop), begin.value, end.value,
                                           used.flatten(used.before()), std::move(region));
    std::span<const Value> rest = results;
    used.assign(rest);
}

Scalar lower_range_bound(Context& cx, const ast::Expression& bound) {
    return to_index(cx, lower_expression(cx, bound), "the bound of a range");
}

} // namespace kiln::frontend
