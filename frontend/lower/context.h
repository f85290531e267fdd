// The state of lowering one kernel. Checking and lowering are one walk over the syntax tree.
#pragma once

#include "frontend/lower/extent_facts.h"
#include "frontend/lower/frame.h"
#include "frontend/lower/wording.h"
#include "frontend/survey.h"

#include <llvm/Support/SaveAndRestore.h>

namespace kiln::frontend {

/// Thrown once an error is reported. Lowering goes on with the next statement.
struct SourceError : std::exception {};

/// Thrown once a limit is reported. Lowering stops.
struct LimitError : std::exception {};

/// Thrown in place of reporting an error, while code is only being tried.
struct TrialError : std::exception {};

namespace linear {
struct Closure;
}
class Rehearsal;

/// A null entry is a shape that is being resolved, or that has an error.
using ShapeCache = std::map<const ast::Shape*, ir::RecordPtr>;

struct Context {
    Context(ir::Diagnostics& diagnostics, ShapeCache& shapes, Survey* survey = nullptr)
        : diagnostics(diagnostics), shapes(shapes), survey(survey) {}

    ir::Diagnostics& diagnostics;
    ShapeCache& shapes;
    Survey* survey; // null unless an editor asks
    ir::Builder builder;
    ExtentFacts extents{builder};
    Frame* frame = nullptr;

    /// In code that runs once per element, where small arrays live in scalars.
    bool per_element = false;

    bool is_trial = false;
    Rehearsal* rehearsal = nullptr;
    /// The fns of the matrix-free operators that the open blocks have made.
    std::vector<std::shared_ptr<linear::Closure>> closures;

    /// The functions being inlined and the constants being evaluated, to find cycles.
    std::vector<const void*> in_progress;
    std::size_t inlined_expressions = 0;
    int depth = 0;

    struct Constant {
        Operand value;
        int region;
    };
    std::map<const ast::Declaration*, Constant> constants;

    /// What is constant here may not be so for other callers, or may be ruled out by a test, so an
    /// error that depends on a value is left to run time.
    bool is_inlining() const { return in_progress.size() > 1; }

    /// Moves the place that new nodes and errors are given.
    void at(ir::Location location) { builder.location = location; }
    ir::Location here() const { return builder.location; }
    ir::Origin origin(std::string op = "map") const { return {std::move(op), here()}; }

    /// For messages, such as "f64[n]" and "[n - 2]". The length of a slice reads as if unclamped.
    std::string describe(const Operand& operand) const;
    std::string describe(const Type& type) const;
    std::string describe(const ir::Shape& shape) const;

    /// Lowering goes on after `report`, and leaves the statement after `fail`.
    void report(ir::Location location, std::string name, std::string message,
                std::string hint = "");
    [[noreturn]] void fail(std::string name, std::string message, std::string hint = "");

    /// Returns whether `lower` ended without an error.
    bool recovering(llvm::function_ref<void()> lower);

    /// Fails the call at run time unless `condition` holds. The numbers go between the pieces.
    void check(const Value& condition, kiln_status status, std::vector<std::string> text,
               const Values& numbers = {});
    /// The same, but an error of that name now if it is known to be false.
    void require(const Value& condition, std::string name, kiln_status status,
                 std::vector<std::string> text, const Values& numbers = {});

    /// Throws LimitError once there are too many.
    void count_inlined(std::size_t expressions);

    /// Counts one more level of the walk for as long as the result lives.
    [[nodiscard]] llvm::SaveAndRestore<int> descend();

    /// A new variable of the innermost block.
    Variable& declare(const ast::Name& name, Variable::Kind kind, Operand value,
                      bool is_slot = false);
    const Global* find_global(const std::string& name) const;
};

} // namespace kiln::frontend
