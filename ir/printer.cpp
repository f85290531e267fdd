#include "ir/printer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

namespace kiln::ir {
namespace {

std::string quoted(const std::vector<std::string>& pieces) {
    std::string text;
    llvm::raw_string_ostream(text).write_escaped(llvm::join(pieces, "{}"));
    return " \"" + text + "\"";
}

std::string folds_text(const std::vector<Fold>& folds, Order order) {
    std::string text;
    for (const auto [combiner, bins] : folds)
        text += " " + std::string(name_of(combiner)) + (bins != 0 ? to_string({bins}) : "");
    return folds.empty() ? "" : text + " order=" + std::string(name_of(order));
}

std::string origins_text(const Origins& origins) {
    std::string text;
    for (const Origin& origin : origins)
        text += (text.empty() ? " from=" : ",") + origin.op;
    return text;
}

std::string sums_text(const PairTerms& terms) {
    std::string text = " reads=" + std::to_string(terms.reads);
    for (const PairTerms::Sum& sum : terms.sums)
        text += " " + std::string(name_of(sum.combiner)) + "x" + std::to_string(sum.terms);
    return text;
}

std::string access_text(Access access) {
    constexpr const char* texts[] = {"",        " contiguous", " strided", " gather",
                                     " column", " repeated",   " cyclic"};
    return texts[static_cast<std::size_t>(access)];
}

std::string spread_text(Spread spread) {
    constexpr const char* texts[] = {"", "", " rows", "", " grid", " teams"};
    return texts[static_cast<std::size_t>(spread)];
}

std::string walk_text(const Walk& walk) {
    const std::string width =
        " lanes=" + std::to_string(walk.lanes) + "x" + std::to_string(walk.vectors);
    return "walk " + to_string({walk.count()}) + folds_text(walk.folds, walk.order) +
           (walk.lanes != 0 ? width : "") + spread_text(walk.spread) +
           (walk.is_shared ? " shared" : "") + origins_text(walk.origins);
}

class Printer {
public:
    std::string print(const Function& function) {
        text_ = "kernel " + function.name;
        print(function.body, 0);
        return text_ + "\n";
    }

private:
    void print(const Region& region, std::size_t depth) {
        const std::string indent(2 * depth + 2, ' ');
        text_ += region.parameters.empty() ? " {\n" : " { " + define(region.parameters) + " ->\n";
        for (const Node& node : region.nodes) {
            text_ += indent + (node.results.empty() ? "" : define(node.results) + " = ");
            text_ += describe(node) + use(node.operands);
            for (const Region& inner : node.regions)
                print(inner, depth + 1);
            text_ += "\n";
        }
        if (!region.yields.empty())
            text_ += indent + "yield" + use(region.yields) + "\n";
        text_ += indent.substr(2) + "}";
    }

    std::string define(const Values& values) {
        std::vector<std::string> parts;
        for (const Value& value : values)
            parts.push_back(name(value) + ": " + value.type().str());
        return llvm::join(parts, ", ");
    }

    std::string use(const Values& values) {
        std::string text;
        for (const Value& value : values)
            text += (text.empty() ? " " : ", ") + name(value);
        return text;
    }

    std::string name(const Value& value) {
        if (value.is_constant())
            return value.constant_text();
        const std::size_t number = numbers_.try_emplace(value, numbers_.size()).first->second;
        return "%" + value.name() + (value.name().empty() ? "" : ".") + std::to_string(number);
    }

    std::string text_;
    ValueMap<std::size_t> numbers_;
};

} // namespace

std::string_view name_of(Order order) {
    constexpr std::string_view names[] = {"Any", "Sequential", "Pairwise", "Blocked", "Halves"};
    return names[static_cast<std::size_t>(order)];
}

std::string describe(const Node& node) {
    using Text = std::string;
    return std::visit(
        Match{
            [](const Apply& a) { return Text(info(a.op).name) + (a.relaxed ? " relaxed" : ""); },
            [](const ExtentValue& value) { return "extent " + value.extent.str(); },
            [](const Bind& bind) { return "bind " + bind.symbol.name + " to"; },
            [](const Pitch& pitch) { return "pitch " + pitch.symbol.name; },
            [](const Loop& loop) {
                return (loop.breaks ? "loop breaks" : "loop") + origins_text(loop.origins);
            },
            [](const If&) { return Text("if"); },
            [](const Check& check) { return "check" + quoted(check.text); },
            [](const Print& print) { return "print" + quoted(print.text); },
            [](const Sweep& sweep) {
                return "sweep " + to_string(sweep.domain) + folds_text(sweep.folds, sweep.order) +
                       (sweep.relaxed ? " relaxed" : "") + origins_text(sweep.origins);
            },
            [](const Intrinsic& routine) { return routine.name + origins_text(routine.origins); },
            [](const Binned&) { return Text("binned"); },
            [](const PairSums& sums) {
                return "pair_sums" + sums_text(sums.terms) + origins_text(sums.origins);
            },
            [](const LanePairs& pairs) { return "lane_pairs" + sums_text(pairs.terms); },
            [](const Pairs& pairs) { return "pairs" + origins_text(pairs.origins); },
            [](const Placed&) { return Text("placed"); },
            [](const Pack&) { return Text("pack"); },
            [](const Undefined&) { return Text("undefined"); },
            [](const Read&) { return Text("read"); },
            [](const Update&) { return Text("update"); },
            [](const Allocate& a) {
                return Text(a.per_thread ? "allocate per thread" : "allocate");
            },
            [](const ThreadPart&) { return Text("thread_part"); },
            [](const Alternate&) { return Text("alternate"); },
            [](const Table&) { return Text("table"); },
            [](const Load& load) { return "load" + access_text(load.access); },
            [](const Store& store) { return "store" + access_text(store.access); },
            [](const Walk& walk) { return walk_text(walk); },
            [](const Product& product) {
                return "product " + to_string({product.rows, product.depth, product.columns}) +
                       (product.is_fused ? " fused" : "") + origins_text(product.origins);
            },
            [](const TimeTiles& tiles) { return "time_tiles " + to_string({tiles.rows}); },
            [](const Prefetch&) { return Text("prefetch"); },
            [](const SpanEnds&) { return Text("span_ends"); },
            [](const Splat&) { return Text("splat"); },
            [](const Positions&) { return Text("positions"); },
            [](const LiveLanes&) { return Text("live_lanes"); },
            [](const HandOver&) { return Text("hand_over"); },
            [](const Threads&) { return Text("threads"); },
            [](const AnyLane&) { return Text("any_lane"); },
            [](const Launch&) { return Text("launch"); },
            [](const EndOfLoads&) { return Text("end_of_loads"); },
        },
        node.kind);
}

std::string to_text(const Function& function) {
    return Printer().print(function);
}

} // namespace kiln::ir
