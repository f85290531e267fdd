#include "frontend/lower/builtins.h"

#include "frontend/lower/arithmetic.h"
#include "frontend/lower/array_builtins.h"
#include "frontend/lower/arrays.h"
#include "frontend/lower/bounds.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/factorizations.h"
#include "frontend/lower/lengths.h"
#include "frontend/lower/operators/builtins.h"
#include "frontend/lower/shapes.h"
#include "frontend/lower/types.h"
#include "frontend/vocabulary.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <limits>
#include <ranges>

namespace kiln::frontend {
namespace {

using ir::Builder;
using ir::Op;

Builtin operation(Op op) {
    const auto arity = static_cast<std::size_t>(info(op).arity);
    return {arity, arity, [op](const BuiltinCall& call) {
                return apply(call.cx, op, call.numbers(), call.name);
            }};
}

/// For operations that leave a bool, and perhaps any integer, as it is.
Builtin unless_whole(Op op) {
    return {1, 1, [op](const BuiltinCall& call) {
                const Operands x = call.numbers();
                return accepts(op, element_type(x[0])) ? apply(call.cx, op, x, call.name) : x[0];
            }};
}

Builtin float_test(Value (*test)(Builder&, const Value& x, const Value& infinity)) {
    return {1, 1, [test](const BuiltinCall& call) {
                const Operands x = call.numbers();
                const ScalarType type = float_type(call.cx, x);
                const Value infinity = Value::real(type, std::numeric_limits<double>::infinity());
                return elementwise(
                    call.cx, x, type, ScalarType::Bool,
                    [=](Builder& b, const Values& v) { return test(b, v[0], infinity); });
            }};
}

Operand lower_sign(const BuiltinCall& call) {
    const Operands x = call.numbers();
    const ScalarType type = element_type(x[0]);
    if (type == ScalarType::Bool)
        return x[0];
    return elementwise(call.cx, x, type, type, [type](Builder& b, const Values& v) {
        const Value zero = Value::number(type, 0);
        const Value rest = b.select(b.apply(Op::Eq, {v[0], zero}), zero, v[0]); // keeps a NaN
        return b.select(b.apply(Op::Lt, {zero, v[0]}), Value::number(type, 1),
                        b.select(b.apply(Op::Lt, {v[0], zero}), Value::number(type, -1), rest));
    });
}

Operand lower_where(const BuiltinCall& call) {
    Context& cx = call.cx;
    const Operands x = call.numbers();
    const ScalarType type = common_type(cx, {x[1], x[2]});
    Operand result = map_elements(
        cx, {cast(cx, x[0], ScalarType::Bool), adapt(cx, x[1], type), adapt(cx, x[2], type)}, type,
        [](Builder& b, const Values& v) { return b.select(v[0], v[1], v[2]); });
    if (const auto* scalar = result.as<Scalar>())
        return either(cx.extents, scalar->value, *x[1].as<Scalar>(), *x[2].as<Scalar>());
    return result;
}

Operand lower_clip(const BuiltinCall& call) {
    Context& cx = call.cx;
    const Operands x = call.numbers();
    const ScalarType type = common_type(cx, x);
    const Operand widened = std::ranges::all_of(x, adapts) ? x[0] : adapt(cx, x[0], type);
    return apply(cx, Op::Min, {apply(cx, Op::Max, {widened, x[1]}, "clip"), x[2]}, "clip");
}

Operand lower_zeros(const BuiltinCall& call) {
    const auto* name = call.syntax.operands[0]->as<ast::Reference>();
    const auto type = name != nullptr ? find_scalar_type(call.cx, name->name) : std::nullopt;
    if (!type)
        call.cx.fail("bad-argument", "`zeros` takes a type and a shape", "write `zeros(f64, [n])`");
    return broadcast(call.cx, typed(Value::number(*type, 0)), call.shape(1));
}

Operand lower_full(const BuiltinCall& call) {
    const Operand value = call.argument(0);
    if (value.as<Scalar>() == nullptr)
        call.cx.fail("bad-argument", "`full` takes a scalar and a shape", "write `full(1.0, [n])`");
    return broadcast(call.cx, value, call.shape(1));
}

Operand lower_arange(const BuiltinCall& call) {
    const Scalar length = to_index(call.cx, call.argument(0), "the argument of `arange`");
    Array range = computed_array(ScalarType::I64, checked_shape(call.cx, {length}),
                                 [](Builder&, const Values& indices) { return indices[0]; });
    range.only_moves = true;
    range.bounds = Bounds{0, range.shape[0] - 1};
    return range;
}

Operand lower_index(const BuiltinCall& call) {
    const Operand element = call.argument(0);
    const auto* record = element.as<Records>();
    if (record == nullptr || !record->position)
        call.cx.fail("bad-argument", "`index` takes the element of a flow, as in `index(k)`");
    return *record->position;
}

Operand lower_require(const BuiltinCall& call) {
    const Value condition = to_condition(call.cx, call.argument(0));
    const auto* message = call.syntax.operands[1]->as<ast::Text>();
    if (message == nullptr)
        call.cx.fail("bad-argument", "the message of `require` must be text in quotes");
    call.cx.check(condition, KILN_ERROR_VALUE, {message->value});
    return {};
}

std::map<std::string, Builtin> make_builtins() {
    std::map<std::string, Builtin> table = {
        {"abs", unless_whole(Op::Abs)},
        {"floor", unless_whole(Op::Floor)},
        {"ceil", unless_whole(Op::Ceil)},
        {"round", unless_whole(Op::Round)},
        {"trunc", unless_whole(Op::Trunc)},
        {"sqrt", operation(Op::Sqrt)},
        {"fma", operation(Op::Fma)},
        {"div", operation(Op::FloorDiv)},
        {"pow",
         {2, 2,
          [](const BuiltinCall& call) {
              const Operands x = call.numbers();
              return power(call.cx, x[0], x[1]);
          }}},
        {"isnan", float_test([](Builder& b, const Value& x, const Value&) {
             return b.apply(Op::Ne, {x, x});
         })},
        {"isinf", float_test([](Builder& b, const Value& x, const Value& infinity) {
             return b.apply(Op::Eq, {b.apply(Op::Abs, {x}), infinity});
         })},
        {"isfinite", float_test([](Builder& b, const Value& x, const Value& infinity) {
             return b.apply(Op::Lt, {b.apply(Op::Abs, {x}), infinity});
         })},
        {"sign", {1, 1, lower_sign}},
        {"where", {3, 3, lower_where}},
        {"clip", {3, 3, lower_clip}},
        {"zeros", {2, 2, lower_zeros}},
        {"full", {2, 2, lower_full}},
        {"arange", {1, 1, lower_arange}},
        {"index", {1, 1, lower_index}},
        {"require", {2, 2, lower_require}},
    };
    for (const ir::OpInfo& op : ir::operations)
        if (op.operands == ir::Operands::Math)
            table.emplace(op.name, operation(op.op));
    table.merge(array_builtins());
    table.merge(linear::operator_builtins());
    table.merge(factorization_builtins());
    return table;
}

const std::map<std::string, Builtin>& builtins() {
    static const std::map<std::string, Builtin> table = make_builtins();
    return table;
}

/// For an argument that the builtin does not take.
std::string surplus_hint(const BuiltinCall& call, const Builtin& builtin) {
    if (std::string hint = foreign_argument_hint(call.name); !hint.empty())
        return hint;
    return builtin.keywords.empty() ? usage_hint(call.name)
                                    : "name the others, as in " + quote(builtin.keywords[0] + "=0");
}

void check_keywords(const BuiltinCall& call, const Builtin& builtin) {
    const std::vector<ast::Name>& given = call.syntax.as<ast::Call>()->keywords;
    for (const ast::Name& keyword : given) {
        const std::string spelled = quote(keyword.text + "=");
        call.cx.at(keyword.location);
        if (!std::ranges::contains(builtin.keywords, keyword.text))
            call.cx.fail("bad-argument", quote(call.name) + " has no " + spelled,
                         builtin.keywords.empty()
                             ? surplus_hint(call, builtin)
                             : "it has `" + llvm::join(builtin.keywords, "=` and `") + "=`");
        if (std::ranges::count(given, keyword.text, &ast::Name::text) > 1)
            call.cx.fail("bad-argument", spelled + " is given twice");
    }
    call.cx.at(call.syntax.location);
}

void check_count(const BuiltinCall& call, const Builtin& builtin) {
    const std::size_t fewest = builtin.fewest_arguments;
    const std::size_t most = builtin.most_arguments;
    if (fewest <= call.size() && call.size() <= most)
        return;
    const std::string wanted =
        most == any_number
            ? "at least " + count_of(fewest, "argument")
            : (fewest < most ? std::to_string(fewest) + " or " : "") + count_of(most, "argument");
    call.cx.fail("argument-count",
                 quote(call.name) + " takes " + wanted + ", but is given " +
                     std::to_string(call.size()),
                 call.size() > most ? surplus_hint(call, builtin) : usage_hint(call.name));
}

} // namespace

std::vector<std::string> builtin_names() {
    return builtins() | std::views::keys | std::ranges::to<std::vector<std::string>>();
}

bool is_builtin(const std::string& name) {
    return builtins().contains(name);
}

Operand lower_builtin(Context& cx, const ast::Expression& syntax) {
    const BuiltinCall call{cx, syntax, syntax.as<ast::Call>()->callee};
    const Builtin& builtin = builtins().at(call.name);
    check_keywords(call, builtin);
    check_count(call, builtin);
    return builtin.lower(call);
}

} // namespace kiln::frontend
