#include "frontend/lower/statements.h"

#include "frontend/lower/arithmetic.h"
#include "frontend/lower/arrays.h"
#include "frontend/lower/assignments.h"
#include "frontend/lower/control.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/expressions.h"
#include "frontend/lower/flows.h"
#include "frontend/lower/names.h"
#include "frontend/lower/operators/closure.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

using ir::Op;
using Statements = std::span<const ast::Statement>;

void lower_statements(Context& cx, Statements statements);

void set_flag(Variable* flag, bool value) {
    if (flag != nullptr)
        flag->value = typed(Value::boolean(value));
}

/// Whether a `return` or a `break` has run.
Value has_left(Context& cx) {
    Value left = Value::boolean(false);
    for (const Variable* flag : {cx.frame->returned, cx.frame->stopped})
        if (flag != nullptr)
            left = cx.builder.apply(Op::Or, {left, flag->value.as<Scalar>()->value});
    return left;
}

void lower(Context& cx, const ast::Declaration& declaration) {
    const std::size_t count = declaration.names.size();
    Operands values(count, Poison{});
    cx.recovering([&] {
        const Operand value = lower_initial_value(cx, declaration);
        const auto* group = value.as<Group>();
        if (count > 1 && (group == nullptr || group->members.size() != count))
            cx.fail("result-count", std::to_string(count) + " names need as many results");
        Operands parts = count > 1 ? group->members : Operands{value};
        if (declaration.is_var && parts[0].as<Group>() != nullptr)
            cx.fail("not-assignable", "a `var` holds one value", "name each: `var a, b = f(x)`");
        if (declaration.is_var && value.as<LinearOperator>() != nullptr)
            cx.fail("misplaced-operator", "a `var` cannot hold an operator",
                    "name it with `const`; `compose(f)` multiplies any number of matrices");
        for (Operand& part : parts)
            part = declaration.is_var ? without_position(as_variable(cx, part)) : part;
        values = parts;
    });
    for (std::size_t i = 0; i < count; ++i)
        cx.declare(declaration.names[i],
                   declaration.is_var ? Variable::Kind::Mutable : Variable::Kind::Constant,
                   values[i]);
}

void lower(Context& cx, const ast::Assignment& assignment) {
    lower_assignment(cx, assignment);
}

/// `rest` follows the statement in its block, and joins the side that does not always leave.
void lower_if(Context& cx, const ast::If& statement, Statements rest) {
    Value condition(ir::Type::scalar(ScalarType::Bool));
    cx.recovering(
        [&] { condition = to_condition(cx, lower_expression(cx, *statement.condition)); });
    const auto side = [&](const ast::Block& block) {
        const BlockScope scope(*cx.frame);
        lower_block(cx, block);
        if (!always_leaves(block, true))
            lower_statements(cx, rest);
        return Operand();
    };
    branch(
        cx, condition, [&] { return side(statement.then_block); },
        [&] { return side(statement.else_block); });
}

void lower(Context& cx, const ast::If& statement) {
    lower_if(cx, statement, {});
}

/// How many values a range with that stride has. The distance may need all 64 bits.
Scalar trip_count(Context& cx, const Scalar& begin, const Scalar& end, std::int64_t stride) {
    const Scalar& low = stride < 0 ? end : begin;
    const Scalar& high = stride < 0 ? begin : end;
    Scalar distance = *apply(cx, Op::Sub, {high, low}, "by").as<Scalar>();
    if (stride == -1 && distance.bounds)
        return distance;
    ir::Builder& b = cx.builder;
    const auto number = [](std::int64_t value) { return Value::integer(ScalarType::U64, value); };
    const Value last = b.apply(Op::Sub, {b.cast(distance.value, ScalarType::U64), number(1)});
    const Value count =
        b.apply(Op::Add, {b.apply(Op::FloorDiv, {last, number(std::abs(stride))}), number(1)});
    const Value capped =
        b.apply(Op::Min, {count, number(std::numeric_limits<std::int64_t>::max())});
    return typed(b.select(b.apply(Op::Lt, {low.value, high.value}), b.cast(capped, ScalarType::I64),
                          Value::index(0)));
}

void lower(Context& cx, const ast::For& statement) {
    const ir::Location location = cx.here();
    const Scalar begin = lower_range_bound(cx, *statement.range.begin);
    const Scalar end = lower_range_bound(cx, *statement.range.end);
    const Value by =
        statement.stride ? lower_range_bound(cx, *statement.stride).value : Value::index(1);
    const std::int64_t stride = by.as_integer();
    if (!by.is_constant() || stride == 0 || stride == std::numeric_limits<std::int64_t>::min())
        cx.fail("bad-stride", "`by` takes a constant that is not zero");
    cx.at(location);

    const auto body = [&](Scalar counter) {
        if (stride != 1) {
            const Operand offset =
                stride == -1 ? counter : apply(cx, Op::Mul, {counter, typed(by)}, "by");
            counter =
                *apply(cx, stride == -1 ? Op::Sub : Op::Add, {begin, offset}, "by").as<Scalar>();
        }
        Frame& frame = *cx.frame;
        const BlockScope scope(frame);
        const llvm::SaveAndRestore stopped(frame.stopped,
                                           &frame.add({"", Variable::Kind::Mutable, {}}));
        set_flag(frame.stopped, false);
        set_flag(frame.returned, false);
        cx.declare(statement.range.counter, Variable::Kind::Counter, counter);
        lower_block(cx, statement.body);
        return has_left(cx);
    };
    if (stride == 1)
        loop(cx, {}, begin, end, body);
    else
        loop(cx, {}, typed(Value::index(0)), trip_count(cx, begin, end, stride), body);
}

void lower(Context& cx, const ast::Break& /*statement*/) {
    if (cx.frame->stopped == nullptr)
        cx.fail("misplaced-break", "`break` is not inside a `for`");
    set_flag(cx.frame->stopped, true);
}

Operands returned_values(Context& cx, const ast::Return& statement) {
    const ir::Location location = cx.here();
    const std::vector<Variable*>& results = cx.frame->results;
    const std::string name = quote(cx.frame->function->name.text);
    const std::string what = (results.size() == 1 ? "the result of " : "this result of ") + name;
    Operands values;
    if (statement.values.size() == results.size()) {
        for (const ast::Expr& value : statement.values)
            values.push_back(lower_as(cx, *value, type_of(results[values.size()]->value), what));
        return values;
    }
    const Operand whole =
        statement.values.size() == 1 ? lower_expression(cx, *statement.values[0]) : Operand();
    cx.at(location);
    const auto* group = whole.as<Group>();
    if (group == nullptr || group->members.size() != results.size() || statement.values.size() > 1)
        cx.fail("result-count",
                name + " has " + count_of(results.size(), "result") + ", but this returns " +
                    std::to_string(statement.values.size()),
                statement.values.size() > std::max<std::size_t>(results.size(), 1)
                    ? "declare each result: `-> (a: f64, b: f64[n])`"
                : results.empty() ? "declare the result: `-> f64`"
                                  : "");
    for (const Operand& member : group->members)
        values.push_back(convert(cx, member, type_of(results[values.size()]->value), what));
    return values;
}

void lower(Context& cx, const ast::Return& statement) {
    if (cx.frame->returned == nullptr)
        cx.fail("misplaced-return", cx.frame->in_flow_body
                                        ? "a flow body cannot `return`"
                                        : "`return` is not inside a fn or a kernel");
    const Operands values = returned_values(cx, statement);
    for (std::size_t i = 0; i < values.size(); ++i)
        set_variable(cx, *cx.frame->results[i], values[i]);
    set_flag(cx.frame->returned, true);
}

void lower(Context& cx, const ast::CallStatement& statement) {
    const Operand result = lower_expression(cx, *statement.call);
    const Global* callee = cx.find_global(statement.call->as<ast::Call>()->callee);
    const auto* function = callee != nullptr ? callee->as<ast::Function>() : nullptr;
    const bool changes_something =
        function != nullptr && std::ranges::any_of(function->parameters, &ast::Port::is_mut);
    const auto* group = result.as<Group>();
    if (!changes_something && (group == nullptr || !group->members.empty()))
        cx.fail("unused-result", "the result of this call is not used",
                "a call changes only its `mut` arguments; bind the result with `const`");
}

void lower(Context& cx, const ast::Print& statement) {
    if (cx.frame->function != nullptr || cx.per_element)
        cx.fail("misplaced-print", "only top-level statements can print",
                "kernels, fns and flow bodies are pure; print what they give back");
    const ir::Location location = cx.here();
    ir::Print print{statement.text, {}};
    Values values;
    for (const auto& [expression, format] : statement.holes) {
        const Operand value = lower_expression(cx, *expression);
        require_numeric(cx, value, "what is printed");
        print.holes.push_back({element_type(value), format});
        values.push_back(values_of(as_variable(cx, value))[0]);
    }
    cx.at(location);
    cx.builder.make(std::move(print), values);
}

void lower(Context& cx, const ast::Flow& flow) {
    lower_flow(cx, flow);
}

void lower_unless_left(Context& cx, const Value& left, Statements rest) {
    const auto run_rest = [&] {
        set_flag(cx.frame->returned, false);
        set_flag(cx.frame->stopped, false);
        lower_block(cx, rest);
        return Operand();
    };
    branch(cx, cx.builder.apply(Op::Not, {left}), run_rest, [] { return Operand(); });
}

void lower_each(Context& cx, Statements statements) {
    const auto deeper = cx.descend();
    for (std::size_t i = 0; i < statements.size(); ++i) {
        const Statements rest = statements.subspan(i + 1);
        cx.at(statements[i].location);
        if (const Value left = has_left(cx); left != Value::boolean(false))
            return lower_unless_left(cx, left, statements.subspan(i));
        // Continuing in the other side of the branch needs no flags.
        if (const auto* test = statements[i].as<ast::If>();
            test != nullptr &&
            always_leaves(test->then_block, true) != always_leaves(test->else_block, true))
            return lower_if(cx, *test, rest);
        cx.recovering(
            [&] { std::visit([&](const auto& kind) { lower(cx, kind); }, statements[i].kind); });
    }
}

void lower_statements(Context& cx, Statements statements) {
    const std::size_t outer_closures = cx.closures.size();
    lower_each(cx, statements);
    linear::check_unapplied_closures(cx, outer_closures);
}

} // namespace

void lower_block(Context& cx, Statements block) {
    const BlockScope scope(*cx.frame);
    lower_statements(cx, block);
}

bool always_leaves(Statements block, bool breaks_count) {
    return std::ranges::any_of(block, [&](const ast::Statement& statement) {
        if (const auto* test = statement.as<ast::If>())
            return always_leaves(test->then_block, breaks_count) &&
                   always_leaves(test->else_block, breaks_count);
        if (const auto* flow = statement.as<ast::Flow>())
            return flow->exit && always_leaves(flow->exit->body, breaks_count);
        return statement.as<ast::Return>() != nullptr ||
               (breaks_count && statement.as<ast::Break>() != nullptr);
    });
}

} // namespace kiln::frontend
