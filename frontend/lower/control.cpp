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
};

Side lower_side(Context& cx, llvm::function_ref<Operand()> lower) {
    const Values before = cx.frame->state();
    cx.builder.open();
    Operand value = lower();
    Side side{cx.builder.close(cx.frame->state()), std::move(value)};
    std::span<const Value> restored = before;
    cx.frame->set_state(restored);
    return side;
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
    Side first = lower_side(cx, then_side);
    Side second = lower_side(cx, else_side);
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
    cx.frame->set_state(rest);
    if (first.value.as<Scalar>() != nullptr)
        return either(cx.extents, rest[0], *written[0].as<Scalar>(), *written[1].as<Scalar>());
    return with_values(without_position(first.value), rest);
}

void loop(Context& cx, ir::Loop loop, const Scalar& begin, const Scalar& end,
          llvm::function_ref<Value(const Scalar& counter)> body) {
    const ir::Location location = cx.here();
    Scalar counter = typed(Value(ir::Type::scalar(ScalarType::I64)));
    counter.bounds = range_bounds(begin, end);
    const Values starts = cx.frame->state();
    Values carried;
    for (const Value& start : starts)
        carried.emplace_back(start.type());
    std::span<const Value> rest = carried;
    cx.frame->set_state(rest);
    for (const Variable& variable : cx.frame->variables)
        if (variable.kind == Variable::Kind::Mutable && !variable.name.empty())
            suggest_name(variable.value, variable.name);
    for (std::size_t i = 0; i < starts.size(); ++i)
        carried[i].suggest_name(starts[i].name());

    cx.builder.open(ir::join({counter.value}, carried));
    const Value stop = body(counter);
    ir::Region region = cx.builder.close(ir::join(cx.frame->state(), {&stop, 1}));
    cx.at(location);
    loop.breaks = true;
    const Values results =
        cx.builder.loop(std::move(loop), begin.value, end.value, starts, std::move(region));
    rest = results;
    cx.frame->set_state(rest);
}

Scalar lower_range_bound(Context& cx, const ast::Expression& bound) {
    return to_index(cx, lower_expression(cx, bound), "the bound of a range");
}

} // namespace kiln::frontend
