// Memory, checks and output.
#include "codegen/body_printer.h"
#include "ir/footprint.h"

#include <llvm/ADT/StringExtras.h>

namespace kiln::codegen {

using namespace ir;
using std::to_string;

namespace {

std::string status_name(kiln_status status) {
    return status == KILN_ERROR_INDEX    ? "KILN_ERROR_INDEX"
           : status == KILN_ERROR_MEMORY ? "KILN_ERROR_MEMORY"
                                         : "KILN_ERROR_VALUE";
}

std::string format_text(const rt::Format& format) {
    const std::string style = format.style == rt::Format::Style::Fixed ? "Fixed" : "Scientific";
    return "{Format::Style::" + style + ", " + to_string(format.decimals) + "}";
}

} // namespace

// A load always gets a variable, since a store may come before its use.
void BodyPrinter::print(const Load& load, const Node& node) {
    const std::string buffer = text(node.operands[0]);
    std::string access = buffer + "[" + loose_text(node.operands[1]) + "]";
    if (load.access == Access::Contiguous)
        access = call_text("load", {buffer, "at"});
    else if (load.access == Access::Gather)
        access = call_text("gather", {buffer, text(node.operands[1]), text(node.operands[2])});
    bind(node.result(), Expression::atom(access), buffer + "_i");
}

void BodyPrinter::print(const Store& store, const Node& node) {
    const std::string buffer = text(node.operands[0]);
    if (store.access == Access::Scalar)
        assign(buffer + "[" + loose_text(node.operands[1]) + "]", node.operands[2]);
    else if (store.may_stream)
        out_.line(
            call_text("overwrite",
                      {buffer,
                       names_.of(element_count(node.operands[0].type().shape)).loosened().text,
                       "at", text(node.operands[2])}) +
            ";");
    else
        out_.line(call_text("store", {buffer, "at", text(node.operands[2])}) + ";");
}

// Bodies capture by value, so they need a pointer and not the array.
void BodyPrinter::declare_on_stack(const Value& buffer, std::string_view fallback) {
    const std::string name = names_.declare(buffer, fallback);
    const std::string memory = names_.fresh(name + "_memory");
    const std::int64_t count = element_count(buffer.type().shape).constant().value_or(0);
    out_.line(type_text(buffer) + " " + memory + "[" + to_string(std::max<std::int64_t>(count, 1)) +
              "];");
    out_.line(type_text(buffer) + "* const " + name + " = " + memory + ";");
}

void BodyPrinter::print(const Allocate& /*allocate*/, const Node& node) {
    if (is_on_stack(node.result().type()))
        return declare_on_stack(node.result(), "temporary");
    const std::string type = type_text(node.result());
    const std::string name = names_.declare(node.result(), "temporary");
    const std::string memory = names_.fresh(name + "_memory");
    out_.line("const Temporary<" + type + "> " + memory + "(frame, " +
              names_.of(element_count(node.result().type().shape)).text + ", " +
              string_literal(sources_.place_of(node.location) + ": ") + ");");
    out_.line(type + "* const " + name + " = " + memory + ".data;");
    out_.line("if (" + name + " == nullptr)");
    out_.line("    return KILN_ERROR_MEMORY;");
}

void BodyPrinter::print(const Table& /*table*/, const Node& node) {
    constexpr std::size_t per_line = 8;
    const std::string type = type_text(node.result());
    const std::string name = names_.declare(node.result(), "table");
    const std::string values = names_.fresh(name + "_values");
    out_.open("static constexpr " + type + " " + values + "[] = {");
    for (std::size_t first = 0; first < node.operands.size(); first += per_line) {
        std::string line;
        for (const Value& constant :
             llvm::ArrayRef(node.operands).drop_front(first).take_front(per_line))
            line += (line.empty() ? "" : " ") + loose_text(constant) + ",";
        out_.line(line);
    }
    out_.close("};");
    out_.line("const " + type + "* const " + name + " = " + values + ";");
}

void BodyPrinter::print(const Check& check, const Node& node) {
    std::vector<std::string> arguments = {"frame", status_name(check.status)};
    for (std::size_t i = 0; i < check.text.size(); ++i) {
        if (i > 0)
            arguments.push_back(text(node.operands[i]));
        arguments.push_back(string_literal(check.text[i]));
    }
    out_.line("if (" + negation(names_.of(node.operands[0])).text + ")");
    out_.line("    return " + call_text("fail", arguments) + ";");
}

void BodyPrinter::print_hole(const Print::Hole& hole, const Value& value) {
    std::vector<std::string> arguments = {"frame", text(value)};
    std::vector<std::string> extents;
    for (const Extent& extent : value.type().shape)
        extents.push_back(names_.of(extent).loosened().text);
    if (!extents.empty())
        arguments.push_back("{" + llvm::join(extents, ", ") + "}");
    arguments.push_back("KILN_" + llvm::StringRef(name_of(hole.type)).upper());
    if (hole.format.style != rt::Format::Style::Shortest)
        arguments.push_back(format_text(hole.format));
    out_.line(call_text(extents.empty() ? "print_scalar" : "print_array", arguments) + ";");
}

void BodyPrinter::print(const Print& statement, const Node& node) {
    for (std::size_t i = 0; i < statement.text.size(); ++i) {
        if (i > 0)
            print_hole(statement.holes[i - 1], node.operands[i - 1]);
        if (!statement.text[i].empty())
            out_.line(call_text("print_text", {"frame", string_literal(statement.text[i])}) + ";");
    }
}

} // namespace kiln::codegen
