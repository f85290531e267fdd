#include "codegen/function_printer.h"

#include "codegen/arguments.h"
#include "codegen/names.h"
#include "ir/footprint.h"
#include "ir/printer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <stdexcept>

namespace kiln::codegen {
namespace {

using namespace ir;
using std::to_string;

constexpr std::size_t max_inlined_length = 60;

std::string status_name(kiln_status status) {
    return status == KILN_ERROR_INDEX    ? "KILN_ERROR_INDEX"
           : status == KILN_ERROR_MEMORY ? "KILN_ERROR_MEMORY"
                                         : "KILN_ERROR_VALUE";
}

std::string format_text(const rt::Format& format) {
    const std::string style = format.style == rt::Format::Style::Fixed ? "Fixed" : "Scientific";
    return "{Format::Style::" + style + ", " + to_string(format.decimals) + "}";
}

std::string_view contract_text(Order order) {
    switch (order) {
    case Order::Any: return "exact in any order";
    case Order::Sequential: return "in index order";
    case Order::Pairwise: return "summed in NumPy's order";
    case Order::Blocked: return "may reassociate, so folded in blocks";
    }
    return "";
}

class FunctionPrinter {
public:
    FunctionPrinter(const Function& function, const Variant& variant, const Diagnostics& sources)
        : function_(function), variant_(variant), sources_(sources), names_(function.body) {}

    std::string print(const std::string& name) {
        const std::vector<Leaf> leaves = leaves_of(function_.signature);
        Writer head;
        head.open("kiln_status " + name + "([[maybe_unused]] const Frame& frame) {");
        std::vector<int> scalar_results;
        for (std::size_t i = 0; i < leaves.size(); ++i) {
            const Value& parameter = function_.body.parameters[i];
            if (leaves[i].role == Leaf::Role::Result && leaves[i].type.shape.empty())
                scalar_results.push_back(leaves[i].slot);
            else if (names_.is_used(parameter))
                head.line(
                    declare_leaf(leaves[i], parameter.type(), names_.declare(parameter), variant_));
        }

        out_.indent();
        print_nodes(function_.body);
        for (std::size_t i = 0; const Value& result : function_.body.yields)
            assign("*" + slot_text(type_text(result), scalar_results[i++]), result);
        out_.line("return KILN_OK;");
        out_.close();

        // Only now is it known which extents the body uses.
        for (const SymbolSource& source : function_.signature.symbols)
            if (names_.is_named(source.symbol))
                head.line("const i64 " + names_.of(source.symbol) + " = frame.extents[" +
                          to_string(source.symbol.id) + "];");
        return head.str() + out_.str();
    }

private:
    std::string text(const Value& value) const { return names_.of(value).text; }

    /// For where C++ converts a constant to the right type.
    std::string loose_text(const Value& value) const {
        return value.is_vector() ? text(value) : names_.of(value).loosened().text;
    }

    std::string width_text() const {
        return to_string(walk_->lanes) +
               (walk_->vectors > 1 ? ", " + to_string(walk_->vectors) : "");
    }

    std::string type_text(const Value& value) const {
        const std::string element(name_of(value.element()));
        if (!value.is_vector())
            return element;
        return (value.element() == ScalarType::Bool ? "Bools<" : "Vec<" + element + ", ") +
               width_text() + ">";
    }

    void print_nodes(const Region& region) {
        for (const Node& node : region.nodes)
            std::visit([&](const auto& kind) { print(kind, node); }, node.kind);
    }

    void assign(const std::string& variable, const Value& value) {
        out_.line(variable + " = " + loose_text(value) + ";");
    }

    void bind(const Value& value, const Expression& expression, std::string_view fallback = "t") {
        const std::string type = value.is_vector() ? "auto" : type_text(value);
        out_.line("const " + type + " " + names_.declare(value, fallback) + " = " +
                  expression.text + ";");
    }

    void define(const Node& node, const Expression& expression) {
        if (names_.can_inline(node.result()) && expression.text.size() <= max_inlined_length)
            names_.define(node.result(), expression);
        else
            bind(node.result(), expression);
    }

    void comment(const Origins& origins, std::string_view contract) {
        if (origins.empty())
            return;
        std::vector<std::string> ops;
        for (const Origin& origin : origins)
            ops.push_back(origin.op + " (" + sources_.place_of(origin.location) + ")");
        out_.line("// " + comment_text(llvm::join(ops, ", ") + ": " + std::string(contract)));
    }

    void print(const Apply& /*apply*/, const Node& node) {
        std::vector<Expression> operands;
        for (const Value& operand : node.operands)
            operands.push_back(names_.of(operand));
        const int mask_bytes =
            node.result().is_vector() ? variant_.isa.vector_bytes / walk_->lanes : 0;
        define(node, apply_expression(node, operands, mask_bytes));
    }

    void print(const ExtentValue& value, const Node& node) {
        names_.define(node.result(), names_.of(value.extent));
    }

    void print(const Bind& bound, const Node& node) {
        out_.line("[[maybe_unused]] const i64 " + names_.of(bound.symbol) + " = " +
                  loose_text(node.operands[0]) + ";");
    }

    void print(const Splat& /*splat*/, const Node& node) {
        const Expression scalar = names_.of(node.operands[0]);
        define(node, {call_text("splat", {"at", scalar.text}), Precedence::Atom, scalar.text,
                      scalar.precedence});
    }

    void print(const Positions& /*positions*/, const Node& node) {
        define(node, Expression::atom("positions(at)"));
    }

    void print(const LiveLanes& /*lanes*/, const Node& node) {
        names_.define(node.result(), Expression::atom("live_lanes(at)"));
    }

    void print(const AnyLane& /*any*/, const Node& node) {
        define(node, Expression::atom(call_text("any_lane", {text(node.operands[0])})));
    }

    // A load always gets a variable, since a store may come before its use.
    void print(const Load& load, const Node& node) {
        const std::string buffer = text(node.operands[0]);
        std::string access = buffer + "[" + loose_text(node.operands[1]) + "]";
        if (load.access == Access::Contiguous)
            access = call_text("load", {buffer, "at"});
        else if (load.access == Access::Gather)
            access = call_text("gather", {buffer, text(node.operands[1]), text(node.operands[2])});
        bind(node.result(), Expression::atom(access), buffer + "_i");
    }

    void print(const Store& store, const Node& node) {
        const std::string buffer = text(node.operands[0]);
        if (store.access == Access::Scalar)
            assign(buffer + "[" + loose_text(node.operands[1]) + "]", node.operands[2]);
        else
            out_.line(call_text("store", {buffer, "at", text(node.operands[2])}) + ";");
    }

    void print(const Allocate& /*allocate*/, const Node& node) {
        const std::string type = type_text(node.result());
        const std::string name = names_.declare(node.result(), "temporary");
        const std::string memory = names_.fresh(name + "_memory");
        const Extent count = element_count(node.result().type().shape);
        if (is_on_stack(node.result().type())) {
            out_.line(type + " " + memory + "[" +
                      to_string(std::max<std::int64_t>(count.constant().value_or(0), 1)) + "];");
            out_.line(type + "* const " + name + " = " + memory + ";");
            return;
        }
        out_.line("const Temporary<" + type + "> " + memory + "(frame, " + names_.of(count).text +
                  ");");
        out_.line(type + "* const " + name + " = " + memory + ".data;");
        out_.line("if (" + name + " == nullptr)");
        out_.line("    return KILN_ERROR_MEMORY;");
    }

    void print(const Table& /*table*/, const Node& node) {
        constexpr std::size_t per_line = 8;
        out_.open("static constexpr " + type_text(node.result()) + " " +
                  names_.declare(node.result(), "table") + "[] = {");
        for (std::size_t first = 0; first < node.operands.size(); first += per_line) {
            std::string line;
            for (const Value& constant :
                 llvm::ArrayRef(node.operands).drop_front(first).take_front(per_line))
                line += (line.empty() ? "" : " ") + loose_text(constant) + ",";
            out_.line(line);
        }
        out_.close("};");
    }

    void print(const Check& check, const Node& node) {
        std::vector<std::string> arguments = {"frame", status_name(check.status)};
        for (std::size_t i = 0; i < check.text.size(); ++i) {
            if (i > 0)
                arguments.push_back(text(node.operands[i]));
            arguments.push_back(string_literal(check.text[i]));
        }
        out_.line("if (" + negation(names_.of(node.operands[0])).text + ")");
        out_.line("    return " + call_text("fail", arguments) + ";");
    }

    void print_hole(const Print::Hole& hole, const Value& value) {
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

    void print(const Print& statement, const Node& node) {
        for (std::size_t i = 0; i < statement.text.size(); ++i) {
            if (i > 0)
                print_hole(statement.holes[i - 1], node.operands[i - 1]);
            if (!statement.text[i].empty())
                out_.line(call_text("print_text", {"frame", string_literal(statement.text[i])}) +
                          ";");
        }
    }

    void print_side(const Region& side, const Values& results) {
        print_nodes(side);
        for (std::size_t i = 0; i < results.size(); ++i)
            assign(text(results[i]), side.yields[i]);
    }

    void print(const If& /*branch*/, const Node& node) {
        for (const Value& result : node.results)
            out_.line(type_text(result) + " " + names_.declare(result) + ";");
        out_.open("if (" + text(node.operands[0]) + ") {");
        print_side(node.regions[0], node.results);
        if (!node.regions[1].nodes.empty() || !node.results.empty()) {
            out_.reopen("} else {");
            print_side(node.regions[1], node.results);
        }
        out_.close();
    }

    void print_next_iteration(const Loop& loop, const Node& node) {
        const Values& carried = node.body().parameters;
        std::vector<std::string> next;
        for (const Value& yield : node.body().yields) {
            next.push_back(loose_text(yield));
            // It would be overwritten before it is read.
            const auto source = std::ranges::find(carried, yield) - carried.begin();
            if (source > 0 && source < std::ssize(next) && source < std::ssize(carried)) {
                next.back() = names_.fresh("old_" + text(yield));
                out_.line("const auto " + next.back() + " = " + text(yield) + ";");
            }
        }
        for (std::size_t i = 0; i < node.results.size(); ++i)
            out_.line(text(node.results[i]) + " = " + next[i] + ";");
        if (loop.breaks) {
            out_.line("if (" + next.back() + ")");
            out_.line("    break;");
        }
    }

    void print(const Loop& loop, const Node& node) {
        const Region& body = node.body();
        for (std::size_t i = 0; i < node.results.size(); ++i) {
            const Value& carried = body.parameters[i + 1];
            out_.line(type_text(carried) + " " + names_.declare(carried) + " = " +
                      loose_text(node.operands[i + 2]) + ";");
            names_.define(node.results[i], names_.of(carried));
        }
        comment(loop.origins, "exact, so in index order");
        open_for(body.parameters[0], loose_text(node.operands[0]), names_.of(node.operands[1]));
        print_nodes(body);
        print_next_iteration(loop, node);
        out_.close();
    }

    void open_for(const Value& counter, const std::string& begin, const Expression& end) {
        const std::string i = names_.declare(counter, "i");
        out_.open("for (i64 " + i + " = " + begin + "; " + i + " < " +
                  end.loosened().at(Precedence::Sum) + "; ++" + i + ") {");
    }

    /// Returns the name of the body's first parameter.
    std::string open_walk(const Walk& walk, const Node& node, const std::string& accumulators) {
        const std::string order = "Order::" + std::string(name_of(walk.order));
        const std::string count = names_.of(walk.count).loosened().text;
        if (walk.lanes == 0) {
            std::string position = names_.declare(node.body().parameters[0]);
            out_.open("walk_scalars<" + order + ">(" + count + ", [=](i64 " + position +
                      accumulators + ") {");
            return position;
        }
        const std::string span = "Span<" + width_text() + ">";
        names_.define(node.body().parameters[0], Expression::atom("at.first"));
        const std::string nanoseconds = node.operands.empty() ? "0" : text(node.operands[0]);
        out_.open("walk<" + order + ", " + span + ">(frame, " + count + ", /*nanoseconds=*/" +
                  nanoseconds + ", [=](" + span + " at" + accumulators + ") KILN_BODY {");
        return "at";
    }

    void print(const Walk& walk, const Node& node) {
        const llvm::SaveAndRestore in_walk(walk_, &walk);
        const Region& body = node.body();
        comment(walk.origins, contract_text(walk.order));
        if (walk.lanes == 0 && walk.folds.empty()) {
            open_for(body.parameters[0], "0", names_.of(walk.count));
            print_nodes(body);
            out_.close();
            return;
        }
        std::vector<std::string> accumulators;
        std::string parameters;
        std::string folds;
        for (std::size_t i = 0; i < walk.folds.size(); ++i) {
            const std::string fold(name_of(walk.folds[i]));
            const std::string result =
                names_.declare(node.results[i], llvm::StringRef(fold).lower());
            out_.line(type_text(node.results[i]) + " " + result + ";");
            accumulators.push_back(names_.fresh(result + "_terms"));
            parameters += ", auto& " + accumulators.back();
            const std::string target = gives_position(walk.folds[i]) ? result : "{" + result + "}";
            folds += ", " + fold + "<" + std::string(name_of(body.yields[i].element())) + ">{" +
                     target + "}";
        }
        const std::string position = open_walk(walk, node, parameters);
        print_nodes(body);
        for (std::size_t i = 0; i < accumulators.size(); ++i)
            out_.line(call_text(accumulators[i] + ".add", {text(body.yields[i]), position}) + ";");
        out_.close("}" + folds + ");");
    }

    template <class Kind>
        requires llvm::is_one_of<Kind, Sweep, Pack, Undefined, Read, Update>::value
    void print(const Kind& /*kind*/, const Node& node) {
        throw std::logic_error("the array IR reached the printer: " + describe(node));
    }

    const Function& function_;
    const Variant& variant_;
    const Diagnostics& sources_;
    Names names_;
    Writer out_;
    const Walk* walk_ = nullptr;
};

} // namespace

std::string print_function(const Function& function, const std::string& name,
                           const Variant& variant, const Diagnostics& sources) {
    return FunctionPrinter(function, variant, sources).print(name);
}

} // namespace kiln::codegen
