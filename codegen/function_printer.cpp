#include "codegen/function_printer.h"

#include "codegen/arguments.h"
#include "codegen/body_printer.h"
#include "ir/traversal.h"

namespace kiln::codegen {

using namespace ir;
using std::to_string;

namespace {

/// LLVM takes time quadratic in the loops of one function, and the reference path fuses none.
bool has_many_loops(const Function& function) {
    constexpr int many = 40;
    int loops = 0;
    for_each_node(function.body, [&](const Node& node) { loops += node.is<Walk>() ? 1 : 0; });
    return loops > many;
}

} // namespace

std::string BodyPrinter::Width::str() const {
    return to_string(lanes) + (vectors > 1 ? ", " + to_string(vectors) : "");
}

std::string BodyPrinter::print(const std::string& name) {
    const std::vector<Leaf> leaves = leaves_of(function_.signature);
    Writer head;
    const bool is_unoptimized = target_.is_reference && has_many_loops(function_);
    if (is_unoptimized)
        head.line("KILN_UNOPTIMIZED");
    head.open("kiln_status " + name + "([[maybe_unused]] const Frame& frame) {");
    if (is_unoptimized)
        head.line("KILN_STILL_EXACT");
    std::vector<int> scalar_results;
    for (std::size_t i = 0; i < leaves.size(); ++i) {
        const Value& parameter = function_.body.parameters[i];
        if (!leaves[i].type.shape.empty())
            view_types_[parameter] = plain_view_type(leaves[i], parameter.type(), target_);
        if (leaves[i].role == Leaf::Role::Result && leaves[i].type.shape.empty())
            scalar_results.push_back(leaves[i].slot);
        else if (names_.is_used(parameter))
            declare_parameter(head, leaves[i], parameter);
    }

    out_.indent();
    steps_space_ = "device::" + name;
    if (target_.is_cuda())
        print_reserve();
    print_nodes(function_.body);
    for (std::size_t i = 0; const Value& result : function_.body.yields)
        assign("*" + slot_text(type_text(result), scalar_results[i++]), result);
    out_.line(target_.is_cuda() ? "return status_of(frame);" : "return KILN_OK;");
    out_.close();

    // Only now is it known which extents the body uses.
    for (const SymbolSource& source : function_.signature.symbols)
        if (names_.is_named(source.symbol))
            head.line("const i64 " + names_.of(source.symbol) + " = frame.extents[" +
                      to_string(source.symbol.id) + "];");
    if (steps_.empty())
        return head.str() + out_.str();
    return "namespace " + steps_space_ + " {\n" + steps_ + "\n} // namespace " + steps_space_ +
           "\n\n" + head.str() + out_.str();
}

// The fields of a record share one variable for their stride, and so share its multiples.
void BodyPrinter::declare_parameter(Writer& head, const Leaf& leaf, const Value& parameter) {
    const std::string name = names_.declare(parameter);
    head.line(declare_leaf(leaf, parameter.type(), name, target_));
    if (!is_loose(leaf, target_))
        return;
    std::string& stride = record_strides_[leaf.slot - leaf.field.column];
    if (stride.empty()) {
        stride = names_.fresh("stride");
        head.line("const i64 " + stride + " = " +
                  call_text("field_stride",
                            {"frame", to_string(leaf.slot), to_string(leaf.record->size)}) +
                  ";");
    }
    names_.define(parameter, Expression::atom(call_text("loose", {name, stride})));
}

/// For where C++ converts a constant to the right type.
std::string BodyPrinter::loose_text(const Value& value) const {
    return value.is_vector() ? text(value) : names_.of(value).loosened().text;
}

std::string BodyPrinter::type_text(const Value& value) const {
    std::string element(name_of(value.element()));
    if (!value.is_vector())
        return element;
    return (value.element() == ScalarType::Bool ? "Bools<" : "Vec<" + element + ", ") +
           width_.str() + ">";
}

void BodyPrinter::print_nodes(const Region& region) {
    for (const Node& node : region.nodes)
        std::visit([&](const auto& kind) { print(kind, node); }, node.kind);
}

void BodyPrinter::assign(const std::string& variable, const Value& value) {
    out_.line(variable + " = " + loose_text(value) + ";");
}

void BodyPrinter::bind(const Value& value, const Expression& expression,
                       std::string_view fallback) {
    out_.line("const " + type_text(value) + " " + names_.declare(value, fallback) + " = " +
              expression.text + ";");
}

void BodyPrinter::define(const Node& node, const Expression& expression) {
    constexpr std::size_t max_inlined_length = 60;
    if (names_.can_inline(node.result()) && expression.text.size() <= max_inlined_length)
        names_.define(node.result(), expression);
    else
        bind(node.result(), expression);
}

void BodyPrinter::print(const Apply& /*apply*/, const Node& node) {
    std::vector<Expression> operands;
    for (const Value& operand : node.operands)
        operands.push_back(names_.of(operand));
    const int mask_bytes = node.result().is_vector() ? target_.isa.vector_bytes / width_.lanes : 0;
    define(node, apply_expression(node, operands, mask_bytes, target_.is_cuda()));
}

void BodyPrinter::print(const ExtentValue& value, const Node& node) {
    names_.define(node.result(), names_.of(value.extent));
}

void BodyPrinter::print(const Bind& bound, const Node& node) {
    out_.line("[[maybe_unused]] const i64 " + names_.declare(bound.symbol) + " = " +
              loose_text(node.operands[0]) + ";");
}

void BodyPrinter::print(const Splat& /*splat*/, const Node& node) {
    const Expression scalar = names_.of(node.operands[0]);
    // GCC may have promoted a narrow scalar, which it then refuses to mix with a vector.
    const bool mixes_with_vectors = size_of(node.result().element()) >= 4;
    define(node, {call_text("splat", {"at", scalar.text}), Precedence::Atom,
                  mixes_with_vectors ? scalar.text : "", scalar.precedence});
}

void BodyPrinter::print(const Positions& /*positions*/, const Node& node) {
    define(node, Expression::atom("positions(at)"));
}

void BodyPrinter::print(const LiveLanes& /*lanes*/, const Node& node) {
    names_.define(node.result(), Expression::atom("live_lanes(at)"));
}

void BodyPrinter::print(const HandOver& mark, const Node& node) {
    const Value& value = node.operands[0];
    bind(node.result(),
         Expression::atom(
             call_text("hand_over<" + to_string(mark.number) + ">", {"at", text(value)})),
         value.name().empty() ? "kept" : value.name() + "_kept");
}

void BodyPrinter::print(const AnyLane& /*any*/, const Node& node) {
    define(node, Expression::atom(call_text("any_lane", {text(node.operands[0])})));
}

void BodyPrinter::print(const SpanEnds& /*ends*/, const Node& node) {
    names_.define(node.results[0], {"at.live == at.width", Precedence::Comparison, "", {}});
    names_.define(node.results[1], Expression::atom("at.first"));
    names_.define(node.results[2], Expression::atom("at.last()"));
}

void BodyPrinter::print(const Binned& /*binned*/, const Node& node) {
    names_.define(node.result(), Expression::atom(call_text(
                                     "binned", {text(node.operands[0]), text(node.operands[1])})));
}

std::string print_function(const Function& function, const std::string& name, const Target& target,
                           const Diagnostics& sources) {
    return BodyPrinter(function, target, sources).print(name);
}

} // namespace kiln::codegen
