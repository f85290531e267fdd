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
    for (const Variable& variable : std::views::reverse(cx.frame->variables))
        if (!variable.name.empty() && !variable.name.ends_with(".other") &&
            !variable.value.is_numeric() &&
            std::ranges::contains(member_names(cx, variable.value), name))
            return &variable;
    return nullptr;
}

const Variable* flow_element(const Context& cx) {
    for (const Variable& variable : cx.frame->variables)
        if (const auto* record = variable.value.as<Records>(); record && record->position)
            return &variable;
    return nullptr;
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

std::string function_hint(Context& cx, const std::string& name) {
    if (std::ranges::contains(globals_of_kind<ast::Shape, HostStruct>(cx), name))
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
                                {"usize", "write `i64`"}},
                               name);
    if (hint.empty())
        hint = suggest(name, globals_of_kind<ast::Shape, HostStruct>(cx));
    return !hint.empty() ? hint : "the types are bool, i8 to i64, u8 to u64, f32, f64 and shapes";
}

std::string member_hint(const Context& cx, const Operand& owner, const std::string& name) {
    if (name == "other")
        return "only `pairwise` and `reduce(pairs)` have another element";
    std::vector<std::string> names = member_names(cx, owner);
    std::erase(names, "");
    const bool is_array = owner.is_numeric() || !shape_of(owner).empty();
    std::string hint = is_array ? attribute_hint(cx, owner, name) : "";
    if (hint.empty())
        hint = owner.is_numeric() && is_builtin(name) ? usage_hint(name) : suggest(name, names);
    return !hint.empty() || names.empty() ? hint : "it has " + llvm::join(names, ", ");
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
