// Walks and products within a launch.
#include "codegen/body_printer.h"
#include "ir/printer.h"
#include "ir/traversal.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace kiln::codegen {

using namespace ir;

/// Opens a block of names, and returns the head of a lambda.
std::string BodyPrinter::open_element_code(const Values& parameters, const std::string& first) {
    names_.open_block();
    std::vector<std::string> list;
    if (!first.empty())
        list.push_back(first);
    for (const Value& parameter : parameters)
        list.push_back(type_text(parameter) +
                       (names_.is_used(parameter) ? " " + names_.declare(parameter) : ""));
    return "[=](" + llvm::join(list, ", ") + ") {";
}

void BodyPrinter::print(const EndOfLoads& /*mark*/, const Node& /*node*/) {
    out_.open("return [=](" + accumulators_ + ") {");
}

void BodyPrinter::print_device_walk(const Walk& walk, const Node& node) {
    const Region& body = node.body();
    const llvm::SaveAndRestore in_team(is_in_team_,
                                       walk.spread == Spread::Teams ||
                                           (is_in_team_ && walk.spread == Spread::Nothing));
    if (takes_teams(node)) {
        out_.open("walk_teams(grid, " +
                  open_element_code(body.parameters, is_in_team_ ? "auto team" : "auto"));
        print_nodes(body);
        return close_block("});");
    }

    const FoldTexts folds = declare_folds(walk, node);
    const llvm::SaveAndRestore late(accumulators_,
                                    llvm::StringRef(folds.parameters).ltrim(", ").str());
    const bool is_in_two_parts = walk.vectors > 1;
    const bool has_one_survivor = walk.spread == Spread::Grid && !walk.folds.empty();
    const std::string threads = walk.spread == Spread::Grid    ? "grid"
                                : walk.spread == Spread::Lanes ? "team, " + text(walk.count())
                                                               : "Thread{}, " + text(walk.count());
    const std::string is_last = has_one_survivor ? names_.fresh("has_results") : "";

    names_.open_block();
    const Value& position = body.parameters[0];
    const std::string index = names_.declare(position);
    const std::string head =
        walk.folds.empty() && !names_.is_used(position) ? "i64" : "i64 " + index;
    out_.open((has_one_survivor ? "const bool " + is_last + " = " : "") + "walk<Order::" +
              std::string(name_of(walk.order)) + ", " + std::to_string(std::max(walk.vectors, 1)) +
              ">(" + threads + ", [=](" + head + (is_in_two_parts ? "" : folds.parameters) + ") {");
    print_nodes(body);
    add_terms(folds, body, index);
    if (is_in_two_parts)
        out_.close("};");
    close_block("}" + folds.arguments + ");");
    if (has_one_survivor) {
        out_.line("if (!" + is_last + ")");
        out_.line("    return;");
    }
}

void BodyPrinter::print_device_product(const Node& node) {
    constexpr std::string_view wanted[] = {"left", "right", "finish"};
    std::vector<std::string> arguments = {"grid", text(node.operands[0])};
    for (const auto [name, region] : llvm::zip(wanted, node.regions)) {
        arguments.push_back(names_.fresh(name));
        out_.open("const auto " + arguments.back() + " = " + open_element_code(region.parameters));
        print_nodes(region);
        for (const Value& element : region.yields)
            out_.line("return " + text(element) + ";");
        close_block("};");
    }
    out_.line(call_text("multiply_matrices", arguments) + ";");
}

} // namespace kiln::codegen
