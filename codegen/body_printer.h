// Prints the nodes of one function. Its methods are spread over files by what they print.
#pragma once

#include "codegen/function_printer.h"
#include "codegen/names.h"

#include <llvm/ADT/STLExtras.h>

namespace kiln::codegen {

class BodyPrinter {
public:
    BodyPrinter(const ir::Function& function, const ir::Target& target,
                const ir::Diagnostics& sources)
        : function_(function), target_(target), sources_(sources), names_(function.body) {}

    std::string print(const std::string& name);

private:
    /// Of the vectors in the loop at hand.
    struct Width {
        int lanes = 0;
        int vectors = 0;

        std::string str() const;
    };

    /// The pieces of text that the folds of a walk add to its call.
    struct FoldTexts {
        std::string arguments; // each after a comma
        std::vector<std::string> accumulators;
        std::string parameters; // of the body, for those; each after a comma
    };

    // function_printer.cpp: what all nodes share, and values
    void declare_parameter(Writer& head, const ir::Leaf& leaf, const ir::Value& parameter);
    void print_nodes(const ir::Region& region);
    std::string text(const ir::Value& value) const { return names_.of(value).text; }
    std::string text(const ir::Extent& extent) { return names_.of(extent).loosened().text; }
    std::string loose_text(const ir::Value& value) const;
    std::string type_text(const ir::Value& value) const;
    void assign(const std::string& variable, const ir::Value& value);
    void bind(const ir::Value& value, const Expression& expression,
              std::string_view fallback = "t");
    void define(const ir::Node& node, const Expression& expression);
    void print(const ir::Apply&, const ir::Node& node);
    void print(const ir::ExtentValue& value, const ir::Node& node);
    void print(const ir::Bind& bound, const ir::Node& node);
    void print(const ir::Splat&, const ir::Node& node);
    void print(const ir::Positions&, const ir::Node& node);
    void print(const ir::LiveLanes&, const ir::Node& node);
    void print(const ir::HandOver& mark, const ir::Node& node);
    void print(const ir::AnyLane&, const ir::Node& node);
    void print(const ir::Threads&, const ir::Node& node);
    void print(const ir::SpanEnds&, const ir::Node& node);
    void print(const ir::Binned&, const ir::Node& node);

    // print_effects.cpp: memory, checks and output
    void declare_on_stack(const ir::Value& buffer, std::string_view fallback);
    void print_hole(const ir::Print::Hole& hole, const ir::Value& value);
    std::string span_text(const ir::Value& first) const;
    std::string load_text(ir::Access access, const ir::Node& node) const;
    void print(const ir::Load& load, const ir::Node& node);
    void print(const ir::Store& store, const ir::Node& node);
    void print(const ir::Allocate& allocate, const ir::Node& node);
    void print(const ir::Prefetch& hint, const ir::Node& node);
    void print(const ir::Pitch& pitch, const ir::Node&);
    void print(const ir::ThreadPart&, const ir::Node& node);
    void print(const ir::Alternate&, const ir::Node& node);
    void print(const ir::Table&, const ir::Node& node);
    void print(const ir::Check& check, const ir::Node& node);
    void print(const ir::Print& statement, const ir::Node& node);

    // print_control.cpp: branches, loops, walks and pairs
    void comment(const ir::Origins& origins, std::string_view contract);
    void comment(const ir::Walk& walk);
    void close_block(const std::string& text);
    void print_side(const ir::Region& side, const ir::Values& results);
    void open_for(const ir::Value& counter, const std::string& begin, const Expression& end);
    void print_next_iteration(const ir::Loop& loop, const ir::Node& node);
    std::string declare_fold(const ir::Fold& fold, const ir::Value& result, const ir::Value& term);
    FoldTexts declare_folds(const ir::Walk& walk, const ir::Node& node);
    void add_terms(const FoldTexts& folds, const ir::Region& body, const std::string& position);
    std::string open_walk(const ir::Walk& walk, const ir::Node& node,
                          const std::string& accumulators);
    void print_pairs(const std::string& call, const ir::Node& node,
                     const std::vector<std::string>& columns);
    void print(const ir::If&, const ir::Node& node);
    void print(const ir::Loop& loop, const ir::Node& node);
    void print(const ir::Walk& walk, const ir::Node& node);
    void print(const ir::PairSums& sums, const ir::Node& node);
    void print(const ir::LanePairs&, const ir::Node& node);

    // print_blocks.cpp: what the runtime cuts into blocks
    std::string print_block_code(const ir::Region& region, std::string_view wanted);
    void print(const ir::Intrinsic& routine, const ir::Node& node);
    void print(const ir::Product& product, const ir::Node& node);
    void print(const ir::TimeTiles& tiles, const ir::Node& node);

    // print_launches.cpp: the code that a GPU runs, and the host's calls of it
    bool is_on_host() const { return target_.is_cuda() && !is_in_launch_; }
    void print_reserve();
    std::string parameter_text(const ir::Value& value) const;
    std::vector<std::string> launcher_of(const ir::Node& launch, const std::string& step);
    std::string teams_text(const ir::Node& walk);
    void print(const ir::Launch&, const ir::Node& node);

    // print_device.cpp: walks and products within a launch
    std::string open_element_code(const ir::Values& parameters, const std::string& first = "");
    void print_device_walk(const ir::Walk& walk, const ir::Node& node);
    void print_device_product(const ir::Node& node);
    void print(const ir::EndOfLoads&, const ir::Node& node);

    template <class Kind>
        requires llvm::is_one_of<Kind, ir::Sweep, ir::Placed, ir::Pairs, ir::Pack, ir::Undefined,
                                 ir::Read, ir::Update>::value
    void print(const Kind&, const ir::Node&) {
        throw std::logic_error("the array IR reached the printer");
    }

    const ir::Function& function_;
    const ir::Target& target_;
    const ir::Diagnostics& sources_;
    Names names_;
    Writer out_;
    Width width_;
    std::string steps_;        // the structs that launches run, which stand before the function
    std::string steps_space_;  // their namespace
    std::string accumulators_; // the parameters of the second part of the device walk at hand
    ir::ValueMap<std::string> view_types_;      // of the function's arrays
    std::map<int, std::string> record_strides_; // by first slot
    int launches_ = 0;
    bool is_in_launch_ = false;
    bool is_in_team_ = false; // every thread of a team runs the code at hand
    ir::Value first_lane_;    // the position of the vectorised walk at hand
};

} // namespace kiln::codegen
