// Branches, loops, walks and pairs.
#include "codegen/body_printer.h"
#include "ir/printer.h"
#include "ir/traversal.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace kiln::codegen {

using namespace ir;
using std::to_string;

namespace {

std::string_view contract_text(Order order) {
    switch (order) {
    case Order::Any: return "exact in any order";
    case Order::Sequential: return "in index order";
    case Order::Pairwise: return "summed in NumPy's order";
    case Order::Blocked: return "may reassociate, so folded in blocks";
    case Order::Halves: return "joins the blocks along their tree";
    }
    return "";
}

std::string handed_over(const Node& pairs) {
    return to_string(std::ranges::count_if(pairs.body().nodes, &Node::is<HandOver>));
}

bool has_threads_inside(const Node& walk) {
    return any_node(walk.body(), [&](const Node& node) {
        return node.is<Product>() || (node.is<Walk>() && !node.operands.empty());
    });
}

std::string fold_type(Combiner combiner, const Value& term) {
    return std::string(name_of(combiner)) + "<" + std::string(name_of(term.element())) + ">";
}

} // namespace

void BodyPrinter::comment(const Origins& origins, std::string_view contract) {
    if (origins.empty())
        return;
    std::vector<std::string> ops;
    for (const Origin& origin : origins)
        ops.push_back(origin.op + " (" + sources_.place_of(origin.location) + ")");
    out_.line("// " + comment_text(llvm::join(ops, ", ") + ": " + std::string(contract)));
}

void BodyPrinter::comment(const Walk& walk) {
    comment(walk.origins, contract_text(walk.order));
}

void BodyPrinter::close_block(const std::string& text) {
    out_.close(text);
    names_.close_block();
}

void BodyPrinter::print_side(const Region& side, const Values& results) {
    names_.open_block();
    print_nodes(side);
    for (std::size_t i = 0; i < results.size(); ++i)
        assign(text(results[i]), side.yields[i]);
    names_.close_block();
}

void BodyPrinter::print(const If& /*branch*/, const Node& node) {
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

void BodyPrinter::open_for(const Value& counter, const std::string& begin, const Expression& end) {
    names_.open_block();
    const std::string i = names_.declare(counter, "i");
    out_.open("for (i64 " + i + " = " + begin + "; " + i + " < " +
              end.loosened().at(Precedence::Sum) + "; ++" + i + ") {");
}

void BodyPrinter::print_next_iteration(const Loop& loop, const Node& node) {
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

void BodyPrinter::print(const Loop& loop, const Node& node) {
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
    close_block("}");
}

/// Declares the result, and returns the fold that delivers to it.
std::string BodyPrinter::declare_fold(const Fold& fold, const Value& result, const Value& term) {
    const std::string type =
        result.is_vector() ? std::string(name_of(fold.combiner)) + "<" + type_text(result) + ">"
                           : fold_type(fold.combiner, term);
    if (fold.bins != 0) {
        declare_on_stack(result, "bins");
        return "Bins<" + type + ", " + to_string(fold.bins) + ">{" + text(result) + "}";
    }
    const std::string name =
        names_.declare(result, llvm::StringRef(name_of(fold.combiner)).lower());
    out_.line(type_text(result) + " " + name + ";");
    return type + "{" + name + "}";
}

BodyPrinter::FoldTexts BodyPrinter::declare_folds(const Walk& walk, const Node& node) {
    FoldTexts folds;
    for (std::size_t i = 0; i < walk.folds.size(); ++i) {
        folds.arguments +=
            ", " + declare_fold(walk.folds[i], node.results[i], node.body().yields[i]);
        folds.accumulators.push_back(names_.fresh(text(node.results[i]) + "_terms"));
        folds.parameters += ", auto& " + folds.accumulators.back();
    }
    return folds;
}

void BodyPrinter::add_terms(const FoldTexts& folds, const Region& body,
                            const std::string& position) {
    for (const auto [accumulator, term] : llvm::zip(folds.accumulators, body.yields))
        out_.line(call_text(accumulator + ".add", {text(term), position}) + ";");
}

/// Returns the name of the body's first parameter.
std::string BodyPrinter::open_walk(const Walk& walk, const Node& node,
                                   const std::string& accumulators) {
    names_.open_block();
    const std::string order = "Order::" + std::string(name_of(walk.order));
    const std::string count = text(walk.count().divided_by(walk.period).value_or(0));
    const std::string rows_use_threads = has_threads_inside(node) ? "true" : "false";
    if (walk.lanes == 0) {
        std::string position = names_.declare(node.body().parameters[0]);
        const bool is_named = !walk.folds.empty() || names_.is_used(node.body().parameters[0]);
        const bool is_across = !node.results.empty() && node.result().is_vector();
        const std::string start =
            node.operands.empty()
                ? (is_across ? "walk_across<" : "walk_scalars<") + order + ">(" + count
                : (walk.is_shared ? "walk_shared<" + order + ", i64" : "walk_rows<" + order) +
                      ", " + rows_use_threads + ">(frame, " + count + ", " + text(node.operands[0]);
        out_.open(start + ", [=](i64" + (is_named ? " " + position : "") + accumulators +
                  (node.operands.empty() && !is_across ? ") {" : ") KILN_BODY {"));
        return position;
    }
    const std::string span = (walk.may_repeat ? "Overlap<" : "Span<") +
                             Width{walk.lanes, walk.vectors / walk.period}.str() + ">";
    const std::string spanned = walk.period > 1 ? names_.fresh("rows") : "at";
    const std::string body = "[=](" + span + " " + spanned + accumulators + ") KILN_BODY {";
    names_.define(node.body().parameters[0], Expression::atom("at.first"));
    if (walk.is_one_span)
        out_.open("walk_once<" + order + ", " + span + ">(" + count + ", " + body);
    else
        out_.open((walk.is_shared ? "walk_shared<"
                   : walk.is_row  ? "walk_row<"
                                  : "walk<") +
                  order + ", " + span + ">(frame, " + count + ", " +
                  (node.operands.empty() ? "0" : text(node.operands[0])) + ", " + body);
    if (walk.period > 1)
        out_.line("const auto at = elements_of<" + to_string(walk.period) + ">(" + spanned + ");");
    return "at";
}

void BodyPrinter::print(const Walk& walk, const Node& node) {
    const Region& body = node.body();
    const bool is_vectorised = walk.lanes != 0;
    const llvm::SaveAndRestore width(width_,
                                     is_vectorised ? Width{walk.lanes, walk.vectors} : width_);
    const llvm::SaveAndRestore first(first_lane_, is_vectorised ? body.parameters[0] : first_lane_);
    comment(walk);
    if (target_.is_cuda())
        return print_device_walk(walk, node);
    if (!is_vectorised && walk.folds.empty() && node.operands.empty()) {
        open_for(body.parameters[0], "0", names_.of(walk.count()));
        print_nodes(body);
        return close_block("}");
    }
    const FoldTexts folds = declare_folds(walk, node);
    const std::string position = open_walk(walk, node, folds.parameters);
    print_nodes(body);
    add_terms(folds, body, position);
    close_block("}" + folds.arguments + ");");
}

/// `call` is everything before the body, and `columns` name what is read and then what is summed.
void BodyPrinter::print_pairs(const std::string& call, const Node& node,
                              const std::vector<std::string>& columns) {
    const auto& [reads, sums] = *node.pair_terms();
    const Region& body = node.body();
    names_.define(body.parameters[0], Expression::atom("self_positions(at)"));
    names_.define(body.parameters[1], Expression::atom("other_positions(at)"));
    names_.open_block();
    std::vector<std::string> cursors;
    std::string parameters;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const llvm::StringRef name =
            (i < reads ? body.parameters[2 + 2 * i] : node.operands[i]).name();
        cursors.push_back(names_.fresh(name.empty() ? "column" : name.substr(name.find('.') + 1)));
        const bool is_used = i >= reads || names_.is_used(body.parameters[2 + 2 * i]) ||
                             names_.is_used(body.parameters[3 + 2 * i]);
        parameters +=
            (i < reads ? ", const auto& " : ", auto&& ") + (is_used ? cursors.back() : "");
    }
    std::vector<std::string> uses;
    for (std::size_t i = 0; i < reads; ++i) {
        names_.define(body.parameters[2 + 2 * i], Expression::atom(cursors[i] + ".self"));
        names_.define(body.parameters[3 + 2 * i], Expression::atom(cursors[i] + ".other"));
        uses.push_back(call_text("reads", {columns[i]}));
    }
    out_.open(call + ", [=](const auto& at" + parameters + ") KILN_BODY {");
    print_nodes(body);
    auto yield = body.yields.begin();
    for (const auto& [combiner, terms, has_other] : sums) {
        std::vector<std::string> arguments = {"at"};
        const std::string type = fold_type(combiner, *yield);
        while (arguments.size() <= 2 * terms)
            arguments.push_back(text(*yield++));
        out_.line(call_text(cursors[uses.size()] + ".add", arguments) + ";");
        uses.push_back("adds<" + type + ", " + to_string(terms) +
                       (has_other ? ", true>(" : ", false>(") + columns[uses.size()] + ")");
    }
    close_block("}, " + llvm::join(uses, ", ") + ");");
}

void BodyPrinter::print(const PairSums& sums, const Node& node) {
    const llvm::SaveAndRestore width(width_, {sums.lanes, 1});
    std::vector<std::string> columns;
    while (columns.size() < sums.terms.reads + sums.terms.sums.size())
        columns.push_back(text(node.operands[columns.size()]));
    comment(sums.origins, "each record takes its terms in order");
    if (target_.is_cuda())
        return print_pairs("walk_pairs(grid", node, columns);
    print_pairs((sums.is_shared ? "walk_shared_pairs<" : "walk_pairs<") + width_.str() + ", " +
                    handed_over(node) + ">(frame, " +
                    names_.of(node.operands[0].type().shape[0]).loosened().text + ", " +
                    (node.operands.size() > columns.size() ? text(node.operands.back()) : "0"),
                node, columns);
}

void BodyPrinter::print(const LanePairs& pairs, const Node& node) {
    std::vector<std::string> columns;
    for (const Value& records : node.operands) {
        const bool is_read = columns.size() < pairs.terms.reads;
        if (is_read &&
            llvm::all_of(text(records), [](char c) { return llvm::isAlnum(c) || c == '_'; })) {
            columns.push_back(text(records));
            continue;
        }
        columns.push_back(
            is_read ? names_.fresh("column")
                    : names_.declare(node.results[columns.size() - pairs.terms.reads], "sums"));
        out_.line(type_text(records) + " " + columns.back() + " = " + text(records) + ";");
    }
    const llvm::SaveAndRestore width(width_, {width_.lanes, 1});
    print_pairs("lane_pairs<" + handed_over(node) + ">(at", node, columns);
}

} // namespace kiln::codegen
