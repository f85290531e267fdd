// Index algebra: an i64 value as a polynomial in extents, loop positions and whatever is opaque.
#pragma once

#include "ir/builder.h"

namespace kiln::ir {

/// Integers wrap, so a value equals its polynomial exactly. A remainder is written with its
/// quotient, so an index that was taken apart and put together again cancels by itself.
class IndexAlgebra {
public:
    /// A symbol of a polynomial that is no extent.
    struct Atom {
        Value value; // null for a quotient
        Extent dividend;
        Extent divisor;
        bool is_position = false;    // it is not negative, and no sum of such wraps
        std::optional<Extent> count; // if it is known to lie below that
    };

    IndexAlgebra() = default;
    explicit IndexAlgebra(const Region& region) { learn(region); }

    /// Learning again replaces what was known, which is how a substitution is tried.
    void learn(const Region& region);
    void learn(const Node& node);
    void assume(const Value& value, const Extent& polynomial) { known_[value] = polynomial; }
    /// Makes the value an atom that runs from 0 up to `count`.
    Extent position(const Value& value, const Extent& count);

    Extent of(const Value& value);
    /// Otherwise the value is an atom.
    bool sees_through(const Value& value) const { return known_.contains(value); }
    Extent quotient(const Extent& dividend, const Extent& divisor);
    /// As Builder::indices.
    std::vector<Extent> indices(const Shape& shape, Extent position);

    /// What it is where every input is dense.
    Extent unpitched(Extent polynomial) const;

    const Atom* atom(const Symbol& symbol) const;
    /// Whether any atom passes the test, including those inside quotients.
    bool has_atom(const Extent& polynomial, llvm::function_ref<bool(const Atom&)> test) const;
    bool is_extent(const Extent& polynomial) const;
    /// Whether it is made of extents and positions alone.
    bool cannot_wrap(const Extent& polynomial) const;
    bool is_nonnegative(const Extent& polynomial) const;
    /// Its least or greatest value as the positions that `is_free` names run through their counts.
    /// Nothing unless each of those has a constant coefficient.
    std::optional<Extent> extreme(const Extent& polynomial, bool greatest,
                                  llvm::function_ref<bool(const Atom&)> is_free) const;

    /// `mapped` gives what stands for an atom's value there.
    Value build(Builder& builder, const Extent& polynomial,
                llvm::function_ref<Value(const Value&)> mapped) const;

private:
    /// Each product of atoms, with its coefficient in extents.
    using Groups = std::map<Extent::Product, Extent>;

    Symbol symbol_of(const Value& value);
    Symbol add(Atom atom);
    std::optional<Extent> evaluate(const Node& node);
    Groups group(const Extent& polynomial) const;
    bool is_below(const Extent& polynomial, const Extent& bound) const;

    std::vector<Atom> atoms_;
    ValueMap<Symbol> symbols_;
    ValueMap<Extent> known_;
    std::map<Symbol, Extent> pitches_;
};

} // namespace kiln::ir
