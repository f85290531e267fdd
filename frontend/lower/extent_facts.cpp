#include "frontend/lower/extent_facts.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

using Kind = ir::SymbolSource::Kind;

/// Apart from the ids of any signature, which may still be growing.
constexpr int first_computed_id = 1 << 20;

bool any_symbol(const ir::Extent& extent, llvm::function_ref<bool(const ir::Symbol&)> test) {
    return std::ranges::any_of(
        extent.terms(), [&](const auto& term) { return std::ranges::any_of(term.first, test); });
}

} // namespace

ir::Extent ExtentFacts::add_symbol(const std::string& name, ir::SymbolSource source) {
    source.symbol = {static_cast<int>(signature.symbols.size()), name};
    return ir::Extent(signature.symbols.emplace_back(std::move(source)).symbol);
}

std::optional<ir::Extent> ExtentFacts::quotient(const ir::Extent& dividend,
                                                const ir::Extent& divisor) {
    for (const ir::SymbolSource& source : signature.symbols)
        if (source.kind == Kind::Quotient && source.dividend == dividend &&
            source.divisor == divisor)
            return ir::Extent(source.symbol);
    if (!defining_signature)
        return std::nullopt;
    return add_symbol("div(" + dividend.str() + ", " + divisor.str() + ")",
                      {{}, Kind::Quotient, 0, dividend, divisor});
}

ir::Extent ExtentFacts::extent_of(ir::Builder& builder, const Scalar& length) {
    if (const auto exact = exact_extent(length))
        return *exact;
    for (const Computed& known : computed_)
        if (known.value == length.value && builder.is_open(known.region))
            return ir::Extent(known.symbol);
    const std::string& name = length.value.name();
    const ir::Symbol symbol{first_computed_id + static_cast<int>(computed_.size()),
                            name.empty() ? "length" : name};
    computed_.push_back({length.value, symbol, builder.region_id()});
    builder.make(ir::Bind{symbol}, {length.value});
    return ir::Extent(symbol);
}

const ExtentFacts::Computed* ExtentFacts::computed(const ir::Symbol& symbol) const {
    return symbol.id >= first_computed_id ? &computed_[symbol.id - first_computed_id] : nullptr;
}

bool ExtentFacts::is_computed(const ir::Extent& extent) const {
    return any_symbol(extent,
                      [&](const ir::Symbol& symbol) { return computed(symbol) != nullptr; });
}

bool ExtentFacts::is_in_scope(const ir::Builder& builder, const ir::Extent& extent) const {
    return !any_symbol(extent, [&](const ir::Symbol& symbol) {
        return computed(symbol) != nullptr && !builder.is_open(computed(symbol)->region);
    });
}

bool ExtentFacts::involves_batch(const ir::Extent& extent) const {
    return any_symbol(extent, [&](const ir::Symbol& symbol) {
        return computed(symbol) == nullptr && signature.symbols[symbol.id].kind == Kind::Batch;
    });
}

bool ExtentFacts::has_port_of_size(const ir::Extent& count) const {
    const auto matches = [&](const ir::Port& port) {
        return ir::element_count(port.shape) == count;
    };
    return std::ranges::any_of(signature.parameters, matches) ||
           std::ranges::any_of(signature.results, matches);
}

// Products and large coefficients could wrap at run time, so they prove nothing.
bool ExtentFacts::has_only_nonnegative_terms(const ir::Extent& extent) const {
    constexpr std::int64_t max_coefficient = 1 << 10;
    return std::ranges::all_of(extent.terms(), [&](const auto& term) {
        const auto& [product, coefficient] = term;
        if (product.empty())
            return coefficient >= 0;
        return product.size() == 1 && coefficient >= 0 && coefficient <= max_coefficient &&
               (computed(product[0]) != nullptr ||
                std::ranges::count(nonnegative_, ir::Extent(product[0])) != 0);
    });
}

bool ExtentFacts::proves_nonnegative(const ir::Extent& extent) const try {
    return has_only_nonnegative_terms(extent) ||
           std::ranges::any_of(nonnegative_, [&](const ir::Extent& known) {
               return has_only_nonnegative_terms(extent - known);
           });
} catch (const std::overflow_error&) {
    return false;
}

} // namespace kiln::frontend
