// The symbols of one kernel, and what can be proved about extents made of them.
#pragma once

#include "frontend/lower/operand.h"

namespace kiln::frontend {

class ExtentFacts {
public:
    explicit ExtentFacts(ir::Builder& builder) : builder_(builder) {}

    ir::Signature signature;
    bool defining_signature = false; // quotients join the signature's symbols only then
    ir::ValueSet inputs;             // the kernel's parameters, which have one value throughout

    ir::Extent add_symbol(const std::string& name, ir::SymbolSource source);

    /// The polynomial that `length` is known to equal, or else a symbol bound to it.
    /// `length` is an i64 that is not negative.
    ir::Extent extent_of(const Scalar& length, bool per_element);
    /// A symbol for any i64, outside per-element code.
    ir::Extent symbol_for(const Value& number);

    // These give one symbol for the same operands, bound as far out as those allow.
    ir::Extent quotient(const ir::Extent& dividend, const ir::Extent& divisor);
    ir::Extent at_least_zero(const ir::Extent& extent);
    ir::Extent at_most(const ir::Extent& extent, const ir::Extent& limit);

    /// What it is where neither of those two clamps it.
    ir::Extent nominal(const ir::Extent& extent) const;
    ir::Shape nominal(ir::Shape shape) const;

    /// Whether the extent involves a value that only the kernel's body computes.
    bool is_computed(const ir::Extent& extent) const;
    /// Whether an extent may differ from one element of the enclosing sweep to the next.
    bool varies(const ir::Shape& shape) const;
    bool is_in_scope(const ir::Extent& extent) const;
    bool involves_batch(const ir::Extent& extent) const;
    /// Whether this count of elements is known not to overflow.
    bool is_modest(const ir::Extent& count) const;

    /// The guards ensure this of every extent in the signature.
    void assume_nonnegative(const ir::Extent& extent) { nonnegative_.push_back(extent); }
    bool proves_nonnegative(const ir::Extent& extent) const;

private:
    struct Formula {
        ir::Op op;
        ir::Extent left;
        ir::Extent right;

        bool operator==(const Formula&) const = default;
    };
    struct Computed {
        std::variant<Value, Formula> source;
        int region = 0;
        bool is_nonnegative = true;
        bool varies = false;
        ir::Symbol symbol = {};
        ir::Extent nominal = {};
    };

    std::optional<ir::Extent> known_quotient(const ir::Extent& dividend,
                                             const ir::Extent& divisor) const;
    ir::Extent bind(Computed computed, const std::string& name);
    ir::Extent derive(const Formula& formula, bool is_nonnegative);
    Value evaluate(const Formula& formula, int region);
    bool has_only_nonnegative_terms(const ir::Extent& extent) const;
    const Computed* computed(const ir::Symbol& symbol) const;

    ir::Builder& builder_;
    std::vector<ir::Extent> nonnegative_;
    std::vector<Computed> computed_;
};

/// Whether it is linear in its symbols with small coefficients, so that it cannot wrap at run time.
bool has_small_terms(const ir::Extent& extent, std::int64_t largest_constant);

/// Removes the symbols that no extent came to use, since passes move little across a Bind.
void drop_unused_symbols(ir::Region& body);

} // namespace kiln::frontend
