#include "ir/extent.h"

#include <algorithm>
#include <ranges>
#include <stdexcept>

namespace kiln::ir {
namespace {

constexpr std::size_t max_terms = 512;
constexpr std::size_t max_degree = 16;

std::string term_text(const Extent::Product& product, std::uint64_t magnitude,
                      const std::function<std::string(const Symbol&)>& name) {
    std::string text = magnitude != 1 || product.empty() ? std::to_string(magnitude) : "";
    for (const Symbol& symbol : product)
        text += (text.empty() ? "" : " * ") + name(symbol);
    return text;
}

} // namespace

Extent::Extent(std::int64_t constant) {
    add_term({}, constant);
}

Extent::Extent(const Symbol& symbol) {
    add_term({symbol}, 1);
}

void Extent::add_term(const Product& product, std::int64_t coefficient) {
    std::int64_t& sum = terms_[product];
    if (__builtin_add_overflow(sum, coefficient, &sum) || terms_.size() > max_terms ||
        product.size() > max_degree)
        throw std::overflow_error("an extent is too large");
    if (sum == 0)
        terms_.erase(product);
}

std::optional<std::int64_t> Extent::constant() const {
    if (terms_.empty())
        return 0;
    if (terms_.size() == 1 && terms_.begin()->first.empty())
        return terms_.begin()->second;
    return std::nullopt;
}

std::optional<Symbol> Extent::symbol() const {
    if (terms_.size() != 1)
        return std::nullopt;
    const auto& [product, coefficient] = *terms_.begin();
    return product.size() == 1 && coefficient == 1 ? std::optional(product[0]) : std::nullopt;
}

std::string Extent::str() const {
    return str(&Symbol::name);
}

std::string Extent::str(const std::function<std::string(const Symbol&)>& name) const {
    std::vector<std::pair<Product, std::int64_t>> ordered(terms_.begin(), terms_.end());
    // The constant term sorts first, and reads best last.
    if (!ordered.empty() && ordered.front().first.empty())
        std::ranges::rotate(ordered, ordered.begin() + 1);
    std::string text;
    for (const auto& [product, coefficient] : ordered) {
        const bool negative = coefficient < 0;
        if (!text.empty())
            text += negative ? " - " : " + ";
        else if (negative)
            text += "-";
        const auto bits = static_cast<std::uint64_t>(coefficient);
        text += term_text(product, negative ? -bits : bits, name);
    }
    return text.empty() ? "0" : text;
}

Extent operator+(Extent a, const Extent& b) {
    for (const auto& [product, coefficient] : b.terms_)
        a.add_term(product, coefficient);
    return a;
}

Extent operator-(const Extent& a, const Extent& b) {
    return a + b * Extent(-1);
}

Extent operator*(const Extent& a, const Extent& b) {
    Extent result;
    for (const auto& [left, left_coefficient] : a.terms_) {
        for (const auto& [right, right_coefficient] : b.terms_) {
            Extent::Product product;
            std::ranges::merge(left, right, std::back_inserter(product));
            std::int64_t coefficient = 0;
            if (__builtin_mul_overflow(left_coefficient, right_coefficient, &coefficient))
                throw std::overflow_error("an extent is too large");
            result.add_term(product, coefficient);
        }
    }
    return result;
}

std::optional<Extent> Extent::divided_by(const Extent& divisor) const {
    // Long division needs an order of terms that multiplying keeps.
    const auto leading = [](const Extent& extent) {
        return *std::ranges::max_element(extent.terms_, {}, [](const auto& term) {
            return std::pair(term.first.size(), term.first);
        });
    };
    if (divisor == 0)
        return std::nullopt;
    const auto [factors, scale] = leading(divisor);
    Extent quotient;
    for (Extent rest = *this; rest != 0;) {
        const auto [product, coefficient] = leading(rest);
        if (!std::ranges::includes(product, factors) || (scale != -1 && coefficient % scale != 0))
            return std::nullopt;
        Product left;
        std::ranges::set_difference(product, factors, std::back_inserter(left));
        Extent term;
        term.add_term(left, scale == -1 ? coefficient : coefficient / scale);
        term = scale == -1 ? 0 - term : term;
        quotient = quotient + term;
        rest = rest - term * divisor;
    }
    return quotient;
}

Extent Extent::substituted(const Extent& symbol, const Extent& replacement) const {
    Extent result;
    for (const auto& [product, coefficient] : terms_) {
        Extent term = coefficient;
        for (const Symbol& factor : product)
            term = term * (factor == symbol.symbol() ? replacement : Extent(factor));
        result = result + term;
    }
    return result;
}

bool Extent::has_symbol(const std::function<bool(const Symbol&)>& test) const {
    return std::ranges::any_of(
        terms_, [&](const auto& term) { return std::ranges::any_of(term.first, test); });
}

Shape take(const Shape& shape, std::size_t axes) {
    return {shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(axes)};
}

Shape drop(const Shape& shape, std::size_t axes) {
    return {shape.begin() + static_cast<std::ptrdiff_t>(axes), shape.end()};
}

Extent product_of(const Extent::Product& symbols) {
    Extent product = 1;
    for (const Symbol& symbol : symbols)
        product = product * Extent(symbol);
    return product;
}

Extent element_count(const Shape& shape) {
    Extent count = 1;
    for (const Extent& extent : shape)
        count = count * extent;
    return count;
}

std::string to_string(const Shape& shape) {
    std::string text;
    for (const Extent& extent : shape)
        text += (text.empty() ? "" : ", ") + extent.str();
    return "[" + text + "]";
}

} // namespace kiln::ir
