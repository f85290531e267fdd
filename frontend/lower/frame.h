// The names in scope in one function that is being lowered. Inlining a call adds a frame.
#pragma once

#include "frontend/lower/operand.h"
#include "frontend/sources.h"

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
};

struct Frame {
    Frame(const SourceFile& file, const ast::Function* function) : file(file), function(function) {}

    const SourceFile& file;
    const ast::Function* function; // null at the top level
    std::map<std::string, ScalarType> type_arguments;
    std::optional<ir::Shape> batch; // the axes that `...` stands for

    std::deque<Variable> variables;
    std::size_t block_start = 0;    // where those of the innermost block begin
    std::size_t first_writable = 0; // a flow body cannot assign to those before it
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

    Variable* find(std::string_view name);
    bool is_writable(const Variable& variable) const;
    Variable& add(Variable variable) { return variables.emplace_back(std::move(variable)); }

    /// The values of every variable that can be assigned here, which control flow has to merge.
    Values state() const;
    /// Consumes as many values as state() gives.
    void set_state(std::span<const Value>& values);
};

/// Drops the variables that were declared while it lived.
class BlockScope {
public:
    explicit BlockScope(Frame& frame)
        : frame_(frame), outer_start_(std::exchange(frame.block_start, frame.variables.size())) {}
    BlockScope(const BlockScope&) = delete;
    BlockScope& operator=(const BlockScope&) = delete;
    ~BlockScope() { frame_.variables.resize(std::exchange(frame_.block_start, outer_start_)); }

private:
    Frame& frame_;
    std::size_t outer_start_;
};

} // namespace kiln::frontend
