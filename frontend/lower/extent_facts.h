// The symbols of one kernel, and what can be proved about extents made of them.
#pragma once

#include "frontend/lower/operand.h"

namespace kiln::frontend {

class ExtentFacts {
public:
    ir::Signature signature;
    bool defining_signature = false; // quotients become symbols only then

    ir::Extent add_symbol(const std::string& name, ir::SymbolSource source);
    std::optional<ir::Extent> quotient(const ir::Extent& dividend, const ir::Extent& divisor);

    /// The polynomial that `length` is known to equal, or else a symbol bound to it.
    /// `length` is an i64 that is not negative.
    ir::Extent extent_of(ir::Builder& builder, const Scalar& length);

    /// Whether the extent involves a value that only the kernel's body computes.
    bool is_computed(const ir::Extent& extent) const;
    bool is_in_scope(const ir::Builder& builder, const ir::Extent& extent) const;
    bool involves_batch(const ir::Extent& extent) const;
    /// If so, the guards have seen that this count does not overflow.
    bool has_port_of_size(const ir::Extent& count) const;

    /// The guards ensure this of every extent in the signature.
    void assume_nonnegative(const ir::Extent& extent) { nonnegative_.push_back(extent); }
    bool proves_nonnegative(const ir::Extent& extent) const;

private:
    struct Computed {
        Value value;
        ir::Symbol symbol;
        int region;
    };

    bool has_only_nonnegative_terms(const ir::Extent& extent) const;
    const Computed* computed(const ir::Symbol& symbol) const;

    std::vector<ir::Extent> nonnegative_;
    std::vector<Computed> computed_;
};

} // namespace kiln::frontend
