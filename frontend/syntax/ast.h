// The syntax tree. Koru's spellings are gone by the time it is built.
#pragma once

#include "ir/diagnostics.h"
#include "kiln/abi/frame.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <array>
#include <memory>
#include <optional>
#include <variant>

namespace kiln::frontend::ast {

using ir::Location;

struct Name {
    std::string text;
    Location location;
};

// Expressions

struct Expression;
struct Function;
using Expr = std::shared_ptr<const Expression>;

struct Integer {
    std::uint64_t value;
};
struct Real {
    double value;
};
struct Boolean {
    bool value;
};
struct Text {
    std::string value;
};
struct Reference {
    std::string name;
};
/// One operand or two.
struct Operator {
    std::string spelling;
};
/// Operands: the condition and both values.
struct Conditional {};
/// Operands: the arguments. The last `keywords.size()` of them are named.
struct Call {
    std::string callee;
    std::vector<Name> keywords;
};
/// Operand: the record.
struct Member {
    std::string name;
};
/// Operands: the array, then the indices.
struct Index {};
/// `start:stop:step` among the indices. Operands: those of the three that are written.
struct Slice {
    std::array<bool, 3> is_written;
};
struct Ellipsis {};
struct ArrayLiteral {};
/// Operands: the value of each field.
struct RecordLiteral {
    std::vector<Name> fields;
};
/// `fn(v) { }`. Its one parameter has no type, and it declares no result.
struct Lambda {
    std::shared_ptr<const Function> function;
};
/// `n // 2`, which may be meant as a division. Operand: `n`.
struct Commented {
    Expr comment;
};

struct Expression {
    using Kind =
        std::variant<Integer, Real, Boolean, Text, Reference, Operator, Conditional, Call, Member,
                     Index, Slice, Ellipsis, ArrayLiteral, RecordLiteral, Lambda, Commented>;
    Kind kind;
    std::vector<Expr> operands;
    Location location;
    int height = 1;

    template <class T>
    const T* as() const {
        return std::get_if<T>(&kind);
    }
};

struct Type {
    Name element;
    bool batched = false; // starts with `...`
    std::vector<Expr> extents;
};

// Statements

struct Statement;
using Block = std::vector<Statement>;

struct Declaration {
    bool is_var = false;
    std::vector<Name> names; // several take apart the results of a call
    std::optional<Type> type;
    Expr value;
};

/// `a += b` arrives as `a = a + b`.
struct Assignment {
    Expr target;
    Expr value;
    bool is_compound = false;
};

struct If {
    Expr condition;
    Block then_block;
    Block else_block;
};

struct Range {
    Name counter; // its text is empty if it has no name
    Expr begin;
    Expr end;
};

struct For {
    Range range;
    Expr stride; // may be null
    Block body;
};

struct Break {};

struct Return {
    std::vector<Expr> values;
};

struct CallStatement {
    Expr call;
};

struct Print {
    struct Hole {
        Expr value;
        rt::Format format;
    };
    std::vector<std::string> text; // one piece more than there are holes
    std::vector<Hole> holes;
};

struct Slot {
    Name name;
    Type type;
    Expr start; // may be null
};

struct FlowOp {
    enum class Kind : std::uint8_t { Self, Pairwise, Reduce, ReducePairs, ReduceExact, Scan, Step };
    Kind kind = Kind::Self;
    Location location;
    std::vector<Slot> slots;
    Block body;
    Range steps;
    std::vector<FlowOp> repeated;
};

struct Flow {
    struct Exit {
        bool binds_slots = false; // `| reduce r |>`, not `| computed c |>`
        Name name;
        Block body;
    };
    Expr source; // a record array, or the name of a shape if there are rows
    std::optional<Range> generator;
    std::optional<std::vector<Expr>> rows;
    Name element;
    std::vector<FlowOp> ops;
    std::optional<Exit> exit;
};

struct Statement {
    using Kind =
        std::variant<Declaration, Assignment, If, For, Break, Return, CallStatement, Print, Flow>;
    Kind kind;
    Location location;

    template <class T>
    const T* as() const {
        return std::get_if<T>(&kind);
    }
};

// Declarations

struct Port {
    Name name; // its text is empty for a result without a name
    Type type;
    bool is_mut = false;
    bool is_fixed = false;
};

struct TypeVariable {
    Name name;
    std::vector<Name> choices;
};

struct Function {
    Name name;
    bool is_kernel = false;
    bool fastmath = false;
    std::vector<TypeVariable> type_variables;
    std::vector<Port> parameters;
    std::vector<Port> results;
    Block body;
    Location end;
    std::string header;
    std::string doc;
};

struct Shape {
    Name name;
    std::vector<Port> fields;
};

struct File {
    Location start;
    std::vector<Name> imports;
    std::optional<Location> random_import; // of `import std/random`
    std::vector<Shape> shapes;
    std::vector<Function> functions;
    Block statements;
};

/// Such as "reduce(exact)".
std::string_view name_of(FlowOp::Kind kind);

constexpr bool visits_pairs(FlowOp::Kind kind) {
    return kind == FlowOp::Kind::Pairwise || kind == FlowOp::Kind::ReducePairs;
}

/// The variable that `a.b[c]` starts from; null if the expression is no such path.
const Expression* root_of(const Expression& path);

/// Sees through a trailing comment.
const Expression& uncommented(const Expression& expression);

/// Start, stop and step; null for those that are left out.
std::array<const Expression*, 3> parts_of_slice(const Expression& slice);

/// Whether it is such as `1`, `-1` or `[0, -1]`.
bool holds_literal_integers(const Expression& expression);

void for_each_subexpression(const Expression& expression,
                            llvm::function_ref<void(const Expression&)> visit);

/// Descends into `if` and `for`, but not into flows.
void for_each_statement(const Block& block, llvm::function_ref<void(const Statement&)> visit);

/// Those that the statement itself evaluates, without the statements inside it.
std::vector<Expr> expressions_of(const Statement& statement);

} // namespace kiln::frontend::ast
