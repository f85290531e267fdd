#include "frontend/lower/flows.h"

#include "frontend/lower/arithmetic.h"
#include "frontend/lower/control.h"
#include "frontend/lower/expressions.h"
#include "frontend/lower/flow_body.h"
#include "frontend/lower/flow_ops.h"
#include "frontend/lower/indexing.h"
#include "frontend/lower/lifting.h"
#include "frontend/lower/literals.h"
#include "frontend/lower/names.h"
#include "frontend/lower/statements.h"
#include "frontend/lower/types.h"

namespace kiln::frontend {
namespace {

using ir::Op;

Operand generate(Context& cx, const ast::Flow& flow, const ast::Range& range,
                 const ir::RecordPtr& record) {
    const ir::Location location = cx.here();
    const Scalar begin = lower_range_bound(cx, *range.begin);
    const Scalar end = lower_range_bound(cx, *range.end);
    cx.at(location);
    Scalar length = *apply(cx, Op::Sub, {end, begin}, "..").as<Scalar>();
    const std::optional<ir::Extent> exact = exact_extent(length);
    if (!exact || !cx.extents.proves_nonnegative(*exact))
        length = typed(length.value.is_constant()
                           ? Value::index(0)
                           : cx.builder.apply(Op::Max, {length.value, Value::index(0)}));
    const ir::Extent count = cx.extents.extent_of(length, cx.per_element);

    return for_each_element(cx, {count}, "init", [&](const Values& indices) {
        const BodyScope scope(cx);
        const Scalar position{indices[0], false, Bounds{0, count - 1}};
        cx.declare(range.counter, Variable::Kind::Counter,
                   apply(cx, Op::Add, {begin, position}, ".."));
        return Operands{lower_record(cx, *flow.rows->front(), record)};
    })[0];
}

Operand make_records(Context& cx, const ast::Flow& flow, const std::vector<ast::Expr>& rows) {
    const ir::Location location = cx.here();
    const auto* name = flow.source->as<ast::Reference>();
    cx.at(flow.source->location);
    const ir::Element element =
        name != nullptr ? resolve_element(cx, {name->name, cx.here()}) : ScalarType::F64;
    const auto* record = std::get_if<ir::RecordPtr>(&element);
    if (record == nullptr)
        cx.fail("bad-source", "rows need the name of a shape, as in `init(Pt) { x: 0.0 }`");
    cx.at(location);
    return flow.generator ? generate(cx, flow, *flow.generator, *record)
                          : lower_rows(cx, rows, *record);
}

Operand lower_source(Context& cx, const ast::Flow& flow) {
    if (flow.rows)
        return make_records(cx, flow, *flow.rows);
    if (const auto* name = flow.source->as<ast::Reference>();
        name != nullptr && !names_a_value(cx, name->name) && names_a_shape(cx, name->name))
        cx.fail("bad-source", quote(name->name) + " is a shape, and this flow has no rows",
                "give it records, as in `init(pts)`, or rows: `init(" + name->name +
                    ") { x: 0.0 }`");
    Operand source = lower_expression(cx, *flow.source);
    const auto* records = source.as<Records>();
    if (records == nullptr || records->outer.size() != 1 || !records->inner.empty())
        cx.fail("bad-source",
                "a flow needs records along one axis, but this is " + cx.describe(source));
    return source;
}

bool is_written_in_place(Context& cx, const ast::Flow& flow) {
    const Variable* variable = flow.rows ? nullptr : cx.frame->find_root(*flow.source);
    return variable != nullptr && variable->kind == Variable::Kind::Mutable;
}

} // namespace

void lower_flow(Context& cx, const ast::Flow& flow) {
    const ir::Location location = cx.here();
    if (cx.per_element)
        cx.fail("nested-flow", "a flow cannot stand in code that runs once per element");
    const FixedPlace place(cx, *flow.source);
    const Operand source = lower_source(cx, flow);
    const bool in_place = is_written_in_place(cx, flow);
    cx.at(location);
    if (!flow.exit && !flow.ops.empty() && !in_place)
        cx.report(location, "missing-exit", "this flow has no exit, so its work is lost",
                  "end it with `| computed c |>` or `| reduce r |>`, or make its "
                  "records `mut`");

    const auto [records, slots] = lower_flow_ops(cx, flow, source, in_place);
    if (!flow.exit)
        return;
    cx.at(flow.exit->name.location);
    if (flow.exit->binds_slots && slots.members.empty())
        cx.fail("no-slots", "this flow has no slots for `| reduce` to bind",
                "declare one in a `reduce`, as in `total[f64]`, or bind the records with `| "
                "computed c |>`");
    const BlockScope scope(*cx.frame);
    cx.declare(flow.exit->name, Variable::Kind::Constant, flow.exit->binds_slots ? slots : records);
    lower_block(cx, flow.exit->body);
}

} // namespace kiln::frontend
