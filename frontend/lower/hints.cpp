#include "frontend/lower/hints.h"

#include "frontend/lower/access.h"
#include "frontend/lower/builtins.h"
#include "frontend/lower/names.h"
#include "frontend/vocabulary.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <ranges>

namespace kiln::frontend {
namespace {

using HintTable = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::string hint_in(HintTable table, std::string_view name) {
    for (const auto& [habit, hint] : table)
        if (habit == name)
            return std::string(hint);
    return "";
}

/// The top-level names that stand for one of these.
template <class... Definition>
std::vector<std::string> globals_of_kind(const Context& cx) {
    std::vector<std::string> names;
    for (const auto& [name, global] : cx.frame->file.globals)
        if ((... || (global.template as<Definition>() != nullptr)))
            names.push_back(name);
    return names;
}

/// The innermost variable that has such a field or slot.
const Variable* owner_of_member(const Context& cx, const std::string& name) {
    for (const Variable& variable : std::views::reverse(cx.frame->variables()))
        if (!variable.name.empty() && !variable.name.ends_with(".other") &&
            !variable.value.is_numeric() &&
            std::ranges::contains(member_names(cx, variable.value), name))
            return &variable;
    return nullptr;
}

const Variable* flow_element(const Context& cx) {
    for (const Variable& variable : cx.frame->variables())
        if (const auto* record = variable.value.as<Records>(); record && record->position)
            return &variable;
    return nullptr;
}

std::string position_hint(const Variable& element) {
    return "the position of the element is " + quote("index(" + element.name + ")");
}

bool declares_slot(const std::vector<ast::FlowOp>& ops, const std::string& name) {
    return std::ranges::any_of(ops, [&](const ast::FlowOp& op) {
        return declares_slot(op.repeated, name) ||
               std::ranges::any_of(op.slots,
                                   [&](const auto& slot) { return slot.name.text == name; });
    });
}

/// Of the function at hand.
bool is_slot_of_some_flow(const Frame& frame, const std::string& name) {
    bool found = false;
    for_each_statement(frame.function != nullptr ? frame.function->body
                                                 : frame.file.syntax.statements,
                       [&](const ast::Statement& statement) {
                           const auto* flow = statement.as<ast::Flow>();
                           found = found || (flow != nullptr && declares_slot(flow->ops, name));
                       });
    return found;
}

/// For the attributes of a NumPy array.
std::string attribute_hint(const Context& cx, const Operand& array, const std::string& name) {
    const ir::Shape shape = cx.extents.nominal(shape_of(array));
    if (name == "dtype")
        return "write the type's name, or list several in the signature: `<T: f32 | f64>`";
    if (name != "shape" && name != "size" && name != "length" && name != "ndim" && name != "len")
        return "";
    if (shape.empty())
        return "a scalar has no axes";
    if (cx.extents.involves_batch(shape[0]))
        return "`...` has no extents to read; name the axes in the signature, as in `f64[m, n]`";
    if (name == "ndim")
        return "the type says so: write " + quote(std::to_string(shape.size()));
    if (name == "size")
        return "write " + quote(ir::element_count(shape).str());
    return "its shape is " + ir::to_string(shape) + ", so write " + quote(shape[0].str()) +
           " or `.len` for the first extent";
}

} // namespace

std::string name_hint(const Context& cx, const std::string& name) {
    if (is_foreign_module(name))
        return "leave out " + quote(name + ".") +
               ": `pi`, `inf`, `nan` and the builtins have no prefix";
    if (const Variable* owner = owner_of_member(cx, name))
        return "write " + quote(owner->name + "." + name);
    if (const Variable* element = flow_element(cx); element && (name == "self" || name == "this"))
        return "this flow calls its element " + quote(element->name);
    return hint_in({{"True", "write `true`"},
                    {"False", "write `false`"},
                    {"None", "`None` only stands in an index, as in `x[:, None]`, or for `axis=`"},
                    {"newaxis", "write `None`, as in `x[:, None]`"},
                    {"M_PI", "write `pi`"}},
                   name);
}

std::string undeclared_hint(const Context& cx, const std::string& name) {
    if (std::string hint = name_hint(cx, name); !hint.empty())
        return hint;
    if (!cx.frame->in_flow_body && is_slot_of_some_flow(*cx.frame, name))
        return "a slot is read through its flow's exit: " + quote("| reduce r |> return r." + name);
    if (std::string hint = suggest_value(cx, name); !hint.empty())
        return hint;
    if (cx.extents.defining_signature)
        return "an extent gets its name from an integer parameter, or from a parameter's axis "
               "that is just that name";
    if (const Variable* element = flow_element(cx); element && (name == "i" || name == "idx"))
        return position_hint(*element);
    return name == "e" ? "write `exp(x)` for `e ** x`" : "";
}

std::string slot_hint(const Context& cx, const std::string& name) {
    std::vector<std::string> slots;
    for (const Variable& variable : cx.frame->variables())
        if (variable.is_slot)
            slots.push_back(variable.name);
    const std::string hint = suggest(name, slots);
    return !hint.empty() ? hint
                         : "a slot is declared in a `reduce`, with its type: `" + name + "[f64]`";
}

std::string outer_write_hint(const Context& cx, const Variable& variable) {
    const auto* records = variable.value.as<Records>();
    const Variable* element = flow_element(cx);
    if (records != nullptr && element != nullptr &&
        records->record == element->value.as<Records>()->record)
        return "write the fields of the element, as in " +
               quote(element->name + "." + records->record->members[0].name);
    return "to accumulate a value, declare a slot in a `reduce`: `total[f64]`";
}

std::string function_hint(Context& cx, const std::string& name) {
    if (names_a_shape(cx, name))
        return "a record is written `const p: " + name + " = { x: 1.0 }`";
    if (std::string hint = foreign_function_hint(name); !hint.empty())
        return hint;
    if (names_a_value(cx, name))
        return quote(name) + " is a value: index it with " + quote(name + "[i]") +
               ", or multiply with `*`";
    std::vector<std::string> candidates = builtin_names();
    candidates.append_range(globals_of_kind<ast::Function>(cx));
    return suggest(name, candidates);
}

std::string type_hint(const Context& cx, const std::string& name) {
    std::string hint = hint_in({{"float", "write `f64` for Python's float, or `f32` for C's"},
                                {"double", "write `f64`"},
                                {"float64", "write `f64`"},
                                {"float32", "write `f32`"},
                                {"int", "write `i64` for NumPy's int, or `i32` for C's"},
                                {"int64", "write `i64`"},
                                {"int32", "write `i32`"},
                                {"size_t", "write `i64`"},
                                {"usize", "write `i64`"},
                                {"void", "with no result, leave out the arrow and the type"},
                                {"None", "with no result, leave out the arrow and the type"}},
                               name);
    if (hint.empty())
        hint = suggest(name, globals_of_kind<ast::Shape, HostStruct>(cx));
    if (!hint.empty())
        return hint;
    if (!llvm::isUpper(name[0]))
        return "the types are bool, i8 to i64, u8 to u64, f32, f64 and shapes";
    return name.size() == 1
               ? "declare it after the function's name: " + quote("f<" + name + ": f32 | f64>(..)")
               : "declare " + quote("shape(" + name + ") { x: f64 }") + ", or import its header";
}

std::string member_hint(const Context& cx, const Operand& owner, const std::string& name) {
    if (name == "other")
        return "only `pairwise` and `reduce(pairs)` have another element";
    if (const Variable* element = flow_element(cx); element && name == "index")
        return position_hint(*element);
    std::vector<std::string> names = member_names(cx, owner);
    std::erase(names, "");
    const bool is_array = owner.is_numeric() || !shape_of(owner).empty();
    std::string hint = is_array ? attribute_hint(cx, owner, name) : "";
    if (hint.empty())
        hint = owner.is_numeric() && is_builtin(name) ? usage_hint(name) : suggest(name, names);
    return !hint.empty() || names.empty() ? hint : "it has " + llvm::join(names, ", ");
}

std::string non_number_hint(const Operand& operand) {
    if (const auto* records = operand.as<Records>())
        return "take a field, such as `." + records->record->members[0].name + "`";
    if (operand.as<LinearOperator>() != nullptr)
        return "apply it with `@`; its matrix is `A @ f64(arange(n)[:, None] == arange(n))`";
    return "";
}

std::string shape_hint(const Context& cx, const ir::Shape& given, const ir::Shape& wanted) {
    if (wanted.empty())
        return "reduce it, as in `sum(x)`, take one element, or declare an array";
    if (given.empty())
        return "fill an array with it: " + quote("full(x, " + cx.describe(wanted) + ")");
    return "declare the shape that it has, or " +
           std::string(given.size() > wanted.size() ? "drop an axis, as `sum(x, axis=0)` does"
                       : given.size() < wanted.size()
                           ? "write `expand(x, " + cx.describe(wanted) + ")`"
                           : "slice, pad or transpose it to fit");
}

std::string broadcast_hint(const Context& cx, const ir::Shape& a, const ir::Shape& b) {
    const ir::Shape left = cx.extents.nominal(a);
    const ir::Shape right = cx.extents.nominal(b);
    if (left.size() != right.size())
        return "axes are matched from the last one back; `x[:, None]` adds an axis of 1 at the end";
    if (std::ranges::equal(left, std::views::reverse(right)))
        return "transpose one of them, with `x.T`";
    const auto [mine, theirs] = std::ranges::mismatch(left, right);
    if (mine != left.end() && mine->symbol() && theirs->symbol())
        return "if " + quote(mine->str()) + " and " + quote(theirs->str()) +
               " are equal, give them one name; `a[:, None] * b` pairs each with each";
    return "slice them to one length, as in `x[1:] - x[:-1]`";
}

std::string narrowing_hint(ScalarType given, ScalarType wanted) {
    const std::string cast =
        "narrowing needs a cast: " + quote(std::string(name_of(wanted)) + "(x)");
    return is_float(given) && is_integer(wanted)
               ? cast + "; a `var` that holds floats starts as `0.0`, not `0`"
               : cast;
}

} // namespace kiln::frontend
