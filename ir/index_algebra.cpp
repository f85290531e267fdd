#include "ir/index_algebra.h"

#include <algorithm>

namespace kiln::ir {
namespace {

/// Above the id of any extent.
constexpr int first_atom = 1 << 28;
constexpr int max_atoms = 200;

bool is_index(const Value& value) {
    return value.type() == Type::scalar(ScalarType::I64);
}

Extent whole_part(const Extent& coefficient, const Extent& divisor) {
    const std::int64_t a = coefficient.constant().value_or(0);
    const std::int64_t b = divisor.constant().value_or(0);
    return a > 0 && b > 0 ? a / b : coefficient.divided_by(divisor).value_or(0);
}

bool is_index_arithmetic(const Node& node) {
    constexpr Op operations[] = {Op::Add, Op::Sub, Op::Mul, Op::Neg, Op::Quotient};
    const auto* apply = node.as<Apply>();
    return node.is<ExtentValue>() || (apply != nullptr && is_index(node.result()) &&
                                      std::ranges::count(operations, apply->op) != 0);
}

} // namespace

void IndexAlgebra::learn(const Region& region) {
    for (const Node& node : region.nodes)
        learn(node);
}

void IndexAlgebra::learn(const Node& node) {
    if (const auto* walk = node.as<Walk>()) {
        position(node.body().parameters[0], walk->count());
    } else if (const auto* sweep = node.as<Sweep>()) {
        for (std::size_t axis = 0; axis < sweep->domain.size(); ++axis)
            position(node.body().parameters[axis], sweep->domain[axis]);
    } else if (node.is<Loop>() && node.operands[0] == Value::index(0) &&
               is_extent(of(node.operands[1]))) {
        position(node.body().parameters[0], of(node.operands[1]));
    } else if (const auto* pitch = node.as<Pitch>()) {
        pitches_[pitch->symbol] = pitch->extent;
    } else if (const std::optional<Extent> polynomial = evaluate(node)) {
        assume(node.result(), *polynomial);
    } else if (!node.results.empty()) {
        known_.erase(node.result());
    }
    for (const Region& region : node.regions)
        learn(region);
}

std::optional<Extent> IndexAlgebra::evaluate(const Node& node) try {
    if (!is_index_arithmetic(node))
        return std::nullopt;
    if (const auto* value = node.as<ExtentValue>())
        return value->extent;
    const Extent a = of(node.operands.front());
    const Extent b = of(node.operands.back());
    switch (node.as<Apply>()->op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Neg: return 0 - a;
    case Op::Mul:
        // Multiplying out what the user computes would gain nothing, and grow without bound.
        return cannot_wrap(a) || cannot_wrap(b) ? std::optional(a * b) : std::nullopt;
    default: break;
    }
    // Each reshape of a transpose doubles the quotients within quotients, so it stops somewhere.
    const bool is_vast =
        has_atom(a, [left = max_atoms](const Atom&) mutable { return --left < 0; });
    return is_extent(b) && !is_vast ? std::optional(quotient(a, b)) : std::nullopt;
} catch (const std::overflow_error&) {
    return std::nullopt;
}

Symbol IndexAlgebra::add(Atom atom) {
    atoms_.push_back(std::move(atom));
    return {first_atom + static_cast<int>(atoms_.size()) - 1, ""};
}

Symbol IndexAlgebra::symbol_of(const Value& value) {
    if (!symbols_.contains(value))
        symbols_[value] = add({value, 0, 0, false, std::nullopt});
    return symbols_[value];
}

Extent IndexAlgebra::position(const Value& value, const Extent& count) {
    const Symbol symbol = symbol_of(value);
    atoms_[symbol.id - first_atom] = {value, 0, 0, true, count};
    known_.erase(value);
    return Extent(symbol);
}

Extent IndexAlgebra::of(const Value& value) {
    // Larger coefficients would overflow in the sums that passes form.
    constexpr double max_constant = 0x1p40;
    if (value.is_constant() && std::abs(value.as_real()) < max_constant)
        return value.as_integer();
    const auto known = known_.find(value);
    return known != known_.end() ? known->second : Extent(symbol_of(value));
}

Extent IndexAlgebra::unpitched(Extent polynomial) const {
    for (const auto& [symbol, extent] : pitches_)
        polynomial = polynomial.substituted(Extent(symbol), extent);
    return polynomial;
}

const IndexAlgebra::Atom* IndexAlgebra::atom(const Symbol& symbol) const {
    return symbol.id >= first_atom ? &atoms_[symbol.id - first_atom] : nullptr;
}

bool IndexAlgebra::has_atom(const Extent& polynomial,
                            llvm::function_ref<bool(const Atom&)> test) const {
    return polynomial.has_symbol([&](const Symbol& symbol) {
        const Atom* found = atom(symbol);
        return found != nullptr && (test(*found) || has_atom(found->dividend, test));
    });
}

bool IndexAlgebra::is_extent(const Extent& polynomial) const {
    return !has_atom(polynomial, [](const Atom&) { return true; });
}

bool IndexAlgebra::cannot_wrap(const Extent& polynomial) const {
    return !has_atom(polynomial, [](const Atom& atom) { return !atom.is_position; });
}

// An extent's symbol may be an integer parameter, of either sign.
bool IndexAlgebra::is_nonnegative(const Extent& polynomial) const {
    return !polynomial.has_symbol([&](const Symbol& symbol) {
        return atom(symbol) == nullptr || !atom(symbol)->is_position;
    }) && std::ranges::all_of(polynomial.terms(), [](const auto& term) { return term.second > 0; });
}

std::optional<Extent> IndexAlgebra::extreme(const Extent& polynomial, bool greatest,
                                            llvm::function_ref<bool(const Atom&)> is_free) const {
    Extent result;
    for (const auto& [atoms, coefficient] : group(polynomial)) {
        if (!has_atom(product_of(atoms), is_free)) {
            result = result + coefficient * product_of(atoms);
            continue;
        }
        const Atom& free = *atom(atoms[0]);
        const std::optional<std::int64_t> slope = coefficient.constant();
        if (atoms.size() > 1 || !free.value || !free.count || !slope)
            return std::nullopt;
        if ((*slope > 0) == greatest)
            result = result + coefficient * (*free.count - 1);
    }
    return result;
}

IndexAlgebra::Groups IndexAlgebra::group(const Extent& polynomial) const {
    Groups groups;
    for (const auto& [product, coefficient] : polynomial.terms()) {
        const auto atoms = std::ranges::lower_bound(product, first_atom, {}, &Symbol::id);
        Extent& sum = groups[{atoms, product.end()}];
        sum = sum + product_of({product.begin(), atoms}) * coefficient;
    }
    return groups;
}

/// True of digits that count up to the bound in mixed radix, and of constants that stay under it.
bool IndexAlgebra::is_below(const Extent& polynomial, const Extent& bound) const {
    const std::optional<Extent> greatest =
        extreme(polynomial, true, [](const Atom&) { return true; });
    if (greatest && is_nonnegative(polynomial) && is_nonnegative(bound - 1 - *greatest))
        return true;
    Groups digits = group(polynomial);
    Extent radix = 1;
    while (!digits.empty()) {
        const auto digit = std::ranges::find(digits, radix, &Groups::value_type::second);
        const std::optional<Extent> count = digit != digits.end() && digit->first.size() == 1
                                                ? atom(digit->first[0])->count
                                                : std::nullopt;
        if (!count)
            return false;
        radix = radix * *count;
        digits.erase(digit);
    }
    return radix == bound;
}

Extent IndexAlgebra::quotient(const Extent& dividend, const Extent& divisor) {
    Extent whole;
    for (const auto& [atoms, coefficient] : cannot_wrap(dividend) ? group(dividend) : Groups())
        whole = whole + whole_part(coefficient, divisor) * product_of(atoms);
    Extent rest = dividend - whole * divisor;
    if (rest == 0 || is_below(rest, divisor))
        return whole;
    if (!is_nonnegative(rest)) {
        whole = 0;
        rest = dividend;
    }
    for (std::size_t i = 0; i < atoms_.size(); ++i)
        if (!atoms_[i].value && atoms_[i].dividend == rest && atoms_[i].divisor == divisor)
            return whole + Extent(Symbol{first_atom + static_cast<int>(i), ""});
    const std::optional<Symbol> alone = rest.symbol();
    const std::optional<Extent> count =
        alone && atom(*alone) != nullptr ? atom(*alone)->count : std::nullopt;
    return whole + Extent(add({{},
                               rest,
                               divisor,
                               cannot_wrap(rest),
                               count ? count->divided_by(divisor) : std::nullopt}));
}

std::vector<Extent> IndexAlgebra::indices(const Shape& shape, Extent position) {
    std::vector<Extent> indices(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        const Extent outer = axis > 0 ? quotient(position, shape[axis]) : 0;
        indices[axis] = position - outer * shape[axis];
        position = outer;
    }
    return indices;
}

Value IndexAlgebra::build(Builder& builder, const Extent& polynomial,
                          llvm::function_ref<Value(const Value&)> mapped) const {
    // Outer positions are older. With the terms of inner ones last, the rest can leave their loops.
    const auto age = [&](const auto& term) {
        std::ptrdiff_t newest = -1;
        has_atom(product_of(term.first), [&](const Atom& atom) {
            newest = atom.value ? std::max(newest, &atom - atoms_.data()) : newest;
            return false;
        });
        return std::pair(newest, term.first);
    };
    const Groups groups = group(polynomial);
    std::vector<std::pair<Extent::Product, Extent>> terms(groups.begin(), groups.end());
    std::ranges::sort(terms, {}, age);
    Value sum = Value::index(0);
    for (const auto& [atoms, coefficient] : terms) {
        const bool is_negated = !atoms.empty() && coefficient == -1;
        Value term = builder.extent(is_negated ? 1 : coefficient);
        for (const Symbol& symbol : atoms) {
            const Atom& factor = *atom(symbol);
            const Value value =
                factor.value ? mapped(factor.value)
                             : builder.apply(Op::Quotient, {build(builder, factor.dividend, mapped),
                                                            builder.extent(factor.divisor)});
            term = builder.apply(Op::Mul, {value, term});
        }
        sum = builder.apply(is_negated ? Op::Sub : Op::Add, {sum, term});
    }
    return sum;
}

} // namespace kiln::ir
