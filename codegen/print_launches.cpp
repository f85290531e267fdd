// The code that a GPU runs, as a struct for each launch, and the host's calls of it.
#include "codegen/body_printer.h"
#include "codegen/c_interface.h"
#include "ir/footprint.h"
#include "ir/printer.h"
#include "ir/traversal.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

namespace kiln::codegen {
namespace {

using namespace ir;
using std::to_string;

/// The node that spreads a launch over a grid; null if one team runs it.
const Node* grid_node(const Node& launch) {
    const std::vector<Node>& nodes = launch.body().nodes;
    const auto found = std::ranges::find_if(nodes, fills_a_grid);
    return found != nodes.end() ? &*found : nullptr;
}

const Node* first_across_lanes(const Node& outer) {
    return find_node(outer, [](const Node& node) {
        return node.is<Walk>() && node.as<Walk>()->spread == Spread::Lanes;
    });
}

/// Profilers show it.
std::string step_name(const Node* work) {
    if (work == nullptr)
        return "in_order";
    if (!work->is<Walk>())
        return work->is<Product>() ? "product" : "pairs";
    return work->as<Walk>()->spread == Spread::Teams ? "rows"
           : work->results.empty()                   ? "map"
                                                     : "fold";
}

std::string along_text(bool is_transposed) {
    return is_transposed ? "Along::Columns" : "Along::Rows";
}

} // namespace

/// It comes before any launch, so that a call that lacks this memory has written nothing.
void BodyPrinter::print_reserve() {
    constexpr std::int64_t widest_element = 8;
    std::int64_t bytes = 0;
    std::size_t folds = 0;
    bool is_needed = false;
    for (const Node& node : function_.body.nodes) {
        if (node.is<Allocate>() && is_on_stack(node.result().type())) {
            bytes += widest_element * *element_count(node.result().type().shape).constant();
            is_needed = true;
        }
    }
    for_each_node(function_.body, [&](const Node& node) {
        folds = std::max(folds, fills_a_grid(node) ? node.results.size() : 0);
        is_needed |= node.is<Launch>() && contains<Check>(node);
    });
    if (!is_needed)
        return;
    out_.line("Reserve reserve(frame, {.bytes = " + to_string(bytes) +
              ", .folds = " + to_string(folds) + "});");
    out_.line("if (!reserve)");
    out_.line("    return KILN_ERROR_MEMORY;");
}

/// Spelled out, since nvcc 13 crashes on a function with more than nine `auto` parameters.
std::string BodyPrinter::parameter_text(const Value& value) const {
    if (const auto view = view_types_.find(value); view != view_types_.end())
        return view->second + " " + text(value);
    return type_text(value) + (value.type().form == Type::Form::Buffer ? "* " : " ") + text(value);
}

/// The length of the rows is only a hint, so it is left out where the host cannot know it.
std::string BodyPrinter::teams_text(const Node& walk) {
    std::string fields = ".rows = " + text(walk.as<Walk>()->count());
    if (const Node* row = first_across_lanes(walk); row == nullptr)
        fields += ", .length = 1";
    else if (!contains<Bind>(walk))
        fields += ", .length = " + text(row->as<Walk>()->count());
    if (const Node* part = find_node(walk, [](const Node& node) { return node.is<ThreadPart>(); }))
        fields += ", .most_teams = " + text(part->operands[0].type().shape[0]);
    return "{" + fields + "}";
}

/// The function, and then its arguments up to those of the step.
std::vector<std::string> BodyPrinter::launcher_of(const Node& launch, const std::string& step) {
    const auto function = [&](const std::string& kind, std::vector<std::string> parameters) {
        parameters.insert(parameters.begin(), step);
        return "launch_" + kind + "<" + llvm::join(parameters, ", ") + ">";
    };
    const Node* work = grid_node(launch);
    if (work == nullptr)
        return {
            function("in_order", {first_across_lanes(launch) != nullptr ? "BlockTeam" : "Thread"}),
            contains<Check>(launch) ? "reserve" : "frame"};
    if (const auto* product = work->as<Product>())
        return {
            function("product", {type_text(work->operands[0]), product->is_fused ? "true" : "false",
                                 along_text(product->is_transposed[0]),
                                 along_text(product->is_transposed[1])}),
            "frame",
            "{" + text(product->batch) + ", " + text(product->rows) + ", " +
                text(product->columns) + ", " + text(product->depth) + "}"};
    if (work->is<PairSums>())
        return {function("pairs", {}), "frame", text(work->operands[0].type().shape[0])};
    const Walk& walk = *work->as<Walk>();
    if (!walk.folds.empty())
        return {function("fold", {"Order::" + std::string(name_of(walk.order))}), "reserve",
                text(walk.count())};
    if (takes_teams(*work))
        return {function("teams", {walk.spread == Spread::Teams ? "true" : "false"}), "frame",
                teams_text(*work)};
    return {function("map", {to_string(std::max(walk.vectors, 1))}), "frame", text(walk.count())};
}

void BodyPrinter::print(const Launch& /*launch*/, const Node& node) {
    const Node* work = grid_node(node);
    const std::string step = step_name(work) + "_" + to_string(++launches_);
    Writer code;
    code.indent();
    code.indent();
    const std::vector<std::string> symbols = names_.free_symbols([&] {
        const llvm::SaveAndRestore in_launch(is_in_launch_, true);
        const llvm::SaveAndRestore in_team(is_in_team_,
                                           work == nullptr && first_across_lanes(node) != nullptr);
        std::swap(out_, code);
        names_.open_block();
        print_nodes(node.body());
        names_.close_block();
        std::swap(out_, code);
    });

    const bool uses_team = first_across_lanes(node) != nullptr || contains<Check>(node);
    std::vector<std::string> parameters = {work != nullptr ? "auto grid"
                                           : uses_team     ? "auto team"
                                                           : "auto"};
    std::vector<std::string> arguments = launcher_of(node, steps_space_ + "::" + step);
    for (const Value& value : free_values(node)) {
        parameters.push_back(parameter_text(value));
        arguments.push_back(text(value));
    }
    for (const std::string& symbol : symbols) {
        parameters.push_back("i64 " + symbol);
        arguments.push_back(symbol);
    }
    Writer head;
    head.line();
    head.open("struct " + step + " {");
    write_list(head, "KILN_DEVICE static void run", parameters, " {");
    steps_ += head.str() + code.str() + "    }\n};\n";

    write_list(out_, "if (const kiln_status status = " + arguments[0],
               {arguments.begin() + 1, arguments.end()}, ")");
    out_.line("    return status;");
}

} // namespace kiln::codegen
