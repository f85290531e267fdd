// Memory, checks and output.
#include "codegen/body_printer.h"
#include "ir/footprint.h"

#include <cmath>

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

std::string BodyPrinter::span_text(const Value& first) const {
    return first == first_lane_ ? "at" : call_text("at.from", {loose_text(first)});
}

std::string BodyPrinter::load_text(Access access, const Node& node) const {
    constexpr double max_shuffled_stride = 32;
    const std::string buffer = text(node.operands[0]);
    const Value& position = node.operands[1];
    if (is_on_host())
        return call_text("reserve.fetch", {buffer});
    if (access == Access::Scalar)
        return buffer + "[" + loose_text(position) + "]";
    if (access == Access::Repeated || access == Access::Cyclic)
        return call_text(access == Access::Repeated ? "load_repeated" : "load_cyclic",
                         {buffer, span_text(position)});
    if (node.operands.size() == 2)
        return call_text("load", {buffer, span_text(position)});
    const Value& detail = node.operands[2];
    if (access == Access::Gather)
        return call_text("gather", {buffer, text(position), text(detail)});
    if (access == Access::Strided && detail.is_constant() && detail.as_integer() != 0 &&
        std::abs(detail.as_real()) <= max_shuffled_stride)
        return call_text("load_every<" + loose_text(detail) + ">", {buffer, span_text(position)});
    return call_text(access == Access::Strided ? "load_strided" : "load",
                     {buffer, span_text(position), loose_text(detail)});
}

// A load always gets a variable, since a store may come before its use.
void BodyPrinter::print(const Load& load, const Node& node) {
    const Value& buffer = node.operands[0];
    bind(node.result(), Expression::atom(load_text(load.access, node)),
         (buffer.name().empty() ? text(buffer) : buffer.name()) + "_i");
}

void BodyPrinter::print(const Store& store, const Node& node) {
    const Values& operands = node.operands;
    const std::string buffer = text(operands[0]);
    if (is_in_team_)
        return out_.line(call_text("team.store", {buffer + "[" + loose_text(operands[1]) + "]",
                                                  text(operands[2])}) +
                         ";");
    if (store.access == Access::Scalar)
        return assign(buffer + "[" + loose_text(operands[1]) + "]", operands[2]);
    std::string function = "store";
    std::vector<std::string> arguments = {
        buffer, store.access == Access::Gather ? text(operands[1]) : span_text(operands[1]),
        text(operands[2])};
    if (store.access == Access::Column) {
        function = "store_column<" + loose_text(operands[3]) + ", " + loose_text(operands[4]) + ">";
    } else if (store.access != Access::Contiguous) {
        function = store.access == Access::Gather ? "scatter" : "store_strided";
        arguments.push_back(loose_text(operands[3]));
    } else if (store.may_stream) {
        function = "overwrite";
        arguments.insert(arguments.begin() + 1, text(element_count(operands[0].type().shape)));
    }
    out_.line(call_text(function, arguments) + ";");
}

void BodyPrinter::print(const Prefetch& hint, const Node& node) {
    out_.line(call_text(hint.may_be_streamed ? "prefetch_result" : "prefetch",
                        {text(node.operands[0]), text(element_count(node.operands[0].type().shape)),
                         span_text(node.operands[1])}) +
              ";");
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

void BodyPrinter::print(const Allocate& allocate, const Node& node) {
    const bool is_small = is_on_stack(node.result().type());
    if (is_small && !is_on_host())
        return declare_on_stack(node.result(), "temporary");
    const std::string type = type_text(node.result());
    const std::string name = names_.declare(node.result(), "temporary");
    if (is_small)
        return out_.line(type + "* const " + name + " = reserve.take<" + type + ">(" +
                         text(element_count(node.result().type().shape)) + ");");
    const std::string memory = names_.fresh(name + "_memory");
    const std::string count = names_.of(element_count(node.result().type().shape)).text;
    std::vector<std::string> arguments = {"frame", count,
                                          string_literal(sources_.place_of(node.location) + ": ")};
    if (allocate.per_thread) {
        arguments[1] = call_text("thread_part_size", {count});
        arguments.emplace_back("most_threads(frame)");
    }
    if (allocate.is_shared)
        arguments[1] = call_text("share_of", {"frame", count}) + ".count";
    out_.line("const Temporary<" + type + "> " + call_text(memory, arguments) + ";");
    const std::string data = memory + ".data";
    out_.line(type + "* const " + name + " = " +
              (allocate.is_shared ? call_text("start_of_all", {"frame", data, count}) : data) +
              ";");
    out_.line("if (" + (allocate.is_shared ? data : name) + " == nullptr)");
    out_.line("    return KILN_ERROR_MEMORY;");
}

void BodyPrinter::print(const ThreadPart& /*part*/, const Node& node) {
    const Value& whole = node.operands[0];
    out_.line(type_text(whole) + "* const " + names_.declare(node.result(), "scratch") + " = " +
              call_text(target_.is_cuda() ? "grid.own_part" : "thread_part",
                        {text(whole), text(element_count(node.result().type().shape))}) +
              ";");
}

void BodyPrinter::print(const Pitch& pitch, const Node& /*node*/) {
    const std::vector<std::string> arguments = {"frame", to_string(pitch.slot),
                                                to_string(pitch.axis), text(pitch.extent)};
    out_.line("[[maybe_unused]] const i64 " + names_.declare(pitch.symbol) + " = " +
              call_text("pitch_of", arguments) + ";");
}

void BodyPrinter::print(const Threads& /*threads*/, const Node& node) {
    bind(node.result(), Expression::atom("most_threads(frame)"), "threads");
}

void BodyPrinter::print(const Alternate& /*alternate*/, const Node& node) {
    out_.line(type_text(node.result()) + "* const " + names_.declare(node.result(), "buffer") +
              " = " + names_.of(node.operands[0]).at(Precedence::Comparison) + " ? " +
              text(node.operands[1]) + " : " + text(node.operands[2]) + ";");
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
    std::vector<std::string> arguments = {is_in_launch_ ? "team" : "frame",
                                          status_name(check.status)};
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
