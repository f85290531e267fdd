// The names in scope in one function that is being lowered. Inlining a call adds a frame.
#pragma once

#include "frontend/lower/operand.h"
#include "frontend/sources.h"

#include <llvm/ADT/StringMap.h>

#include <limits>

namespace kiln::frontend {

struct Variable {
    enum class Kind : std::uint8_t {
        Mutable,
        Constant,
        Parameter,
        Counter,
        Captured,      // from around a `fn(v) { }`
        FoldedElement, // the element of a flow, in an op that may not write it
    };
    std::string name; // empty for what lowering keeps for itself
    Kind kind = Kind::Constant;
    Operand value;
    bool is_slot = false;
    ir::Location location = {}; // of its declaration
    std::size_t number = 0;     // its place in the frame
};

class UsedVariables;

class Frame {
public:
    Frame(const SourceFile& file, const ast::Function* function) : file(file), function(function) {}

    const SourceFile& file;
    const ast::Function* function; // null at the top level
    std::map<std::string, ScalarType> type_arguments;
    std::optional<ir::Shape> batch; // the axes that `...` stands for

    std::size_t block_start = 0;    // where the variables of the innermost block begin
    std::size_t first_writable = 0; // a flow body cannot assign to those before it
    std::size_t first_hidden = std::numeric_limits<std::size_t>::max(); // from `find`
    bool in_flow_body = false;

    // `return` and `break` assign to these, and what follows them runs only if they are false.
    Variable* returned = nullptr;
    Variable* stopped = nullptr;
    std::vector<Variable*> results;

    /// In a fold into bins, an update only sets a position and a term of its own.
    struct Deposit {
        Variable* position;
        Variable* term;
    };
    std::map<const ast::Assignment*, Deposit> deposits;
    /// The subscripts of the places that are being written: see `FixedPlace`.
    std::map<const ast::Expression*, Operand> fixed_subscripts;

    /// In the order of their declarations. To use the value of one, go through `find`.
    const std::deque<Variable>& variables() const { return variables_; }
    /// The innermost of that name, which the open branches and loops now count as used.
    Variable* find(std::string_view name);
    /// The same for the variable that a place such as `a.b[c]` is part of.
    Variable* find_root(const ast::Expression& place);
    bool is_writable(const Variable& variable) const;
    Variable& add(Variable variable);
    void drop_from(std::size_t number);

private:
    friend UsedVariables;

    std::deque<Variable> variables_;
    llvm::StringMap<std::vector<std::size_t>> numbers_; // by name, the innermost last
    std::vector<std::size_t> held_; // those that lowering keeps a pointer to, and does not `find`
    std::vector<UsedVariables*> open_; // the outermost first
};

/// The outer variables that a branch or a loop could assign: those that it uses while this lives.
/// No other becomes part of its node, so its cost does not grow with the variables around it.
class UsedVariables {
public:
    /// In a loop, a variable gets new values at its first use, which the iterations carry.
    UsedVariables(Frame& frame, bool is_loop);
    UsedVariables(const UsedVariables&) = delete;
    UsedVariables& operator=(const UsedVariables&) = delete;
    ~UsedVariables() { frame_.open_.pop_back(); }

    /// By the numbers of the variables.
    using State = std::map<std::size_t, Values>;

    const State& before() const { return before_; }
    const State& carried() const { return carried_; }
    /// Their values now, which those from before then replace.
    State take();
    /// The values of all of them in order. One that `state` lacks is as it was before.
    Values flatten(const State& state) const;
    /// Consumes as many values as `flatten` gives.
    void assign(std::span<const Value>& values);

private:
    friend Frame;
    void note(Variable& variable);

    Frame& frame_;
    bool is_loop_;
    std::size_t first_; // the numbers of the variables that it may assign
    std::size_t end_;
    State before_;
    State carried_;
};

/// Drops the variables that were declared while it lived.
class BlockScope {
public:
    explicit BlockScope(Frame& frame)
        : frame_(frame), outer_start_(std::exchange(frame.block_start, frame.variables().size())) {}
    BlockScope(const BlockScope&) = delete;
    BlockScope& operator=(const BlockScope&) = delete;
    ~BlockScope() { frame_.drop_from(std::exchange(frame_.block_start, outer_start_)); }

private:
    Frame& frame_;
    std::size_t outer_start_;
};

} // namespace kiln::frontend
