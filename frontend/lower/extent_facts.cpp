#include "frontend/lower/extent_facts.h"

#include "ir/traversal.h"

#include <algorithm>
#include <limits>
#include <set>

namespace kiln::frontend {
namespace {

using ir::Extent;
using ir::Op;
using SourceKind = ir::SymbolSource::Kind;

/// Apart from the ids of any signature, which may still be growing.
constexpr int first_computed_id = 1 << 20;

void for_each_symbol(const ir::Shape& shape, llvm::function_ref<void(const ir::Symbol&)> visit) {
    for (const Extent& extent : shape)
        for (const auto& term : extent.terms())
            std::ranges::for_each(term.first, visit);
}

std::string call_text(Op op, const Extent& left, const Extent& right) {
    return std::string(op == Op::FloorDiv ? "div" : info(op).name) + "(" + left.str() + ", " +
           right.str() + ")";
}

} // namespace

Extent ExtentFacts::add_symbol(const std::string& name, ir::SymbolSource source) {
    source.symbol = {static_cast<int>(signature.symbols.size()), name};
    return Extent(signature.symbols.emplace_back(std::move(source)).symbol);
}

Extent ExtentFacts::extent_of(const Scalar& length, bool per_element) {
    if (const auto exact = exact_extent(length))
        return *exact;
    if (inputs.contains(length.value))
        return bind({length.value, builder_.outermost_id(), true, false}, length.value.name());
    return bind({length.value, builder_.region_id(), true, per_element}, length.value.name());
}

Extent ExtentFacts::symbol_for(const Value& number) {
    return bind({number, builder_.region_id(), false, false}, number.name());
}

// div(a + 2, 2) is div(a, 2) + 1.
std::optional<Extent> ExtentFacts::known_quotient(const Extent& dividend,
                                                  const Extent& divisor) const {
    std::vector<std::pair<ir::Symbol, Formula>> known;
    for (const ir::SymbolSource& source : signature.symbols)
        if (source.kind == SourceKind::Quotient)
            known.emplace_back(source.symbol,
                               Formula{Op::FloorDiv, source.dividend, source.divisor});
    for (const Computed& each : computed_)
        if (const auto* formula = std::get_if<Formula>(&each.source);
            formula != nullptr && formula->op == Op::FloorDiv && builder_.is_open(each.region))
            known.emplace_back(each.symbol, *formula);
    const std::int64_t step = divisor.constant().value_or(0);
    for (const auto& [symbol, formula] : known) {
        const std::optional<std::int64_t> gap = (dividend - formula.left).constant();
        if (formula.right == divisor && gap && (*gap == 0 || (step > 0 && *gap % step == 0)))
            return Extent(symbol) + (*gap == 0 ? 0 : *gap / step);
    }
    return std::nullopt;
}

Extent ExtentFacts::quotient(const Extent& dividend, const Extent& divisor) {
    if (dividend.constant().value_or(-1) >= 0 && divisor.constant().value_or(0) > 0)
        return dividend.constant().value_or(0) / divisor.constant().value_or(1);
    if (const std::optional<Extent> known = known_quotient(dividend, divisor))
        return *known;
    if (defining_signature)
        return add_symbol(call_text(Op::FloorDiv, dividend, divisor),
                          {{}, SourceKind::Quotient, 0, dividend, divisor});
    return derive({Op::FloorDiv, dividend, divisor},
                  proves_nonnegative(dividend) && proves_nonnegative(divisor));
}

Extent ExtentFacts::at_least_zero(const Extent& extent) {
    if (proves_nonnegative(extent))
        return extent;
    if (proves_nonnegative(0 - extent))
        return 0;
    // A slice of a slice is one slice: max(max(p, 0) - c, 0) is max(p - c, 0).
    const auto constant = extent.terms().find({});
    const std::int64_t offset = constant != extent.terms().end() ? constant->second : 0;
    const std::optional<ir::Symbol> symbol = (extent - offset).symbol();
    const Computed* known = symbol ? computed(*symbol) : nullptr;
    const auto* inner = known != nullptr ? std::get_if<Formula>(&known->source) : nullptr;
    if (inner != nullptr && inner->op == Op::Max)
        return at_least_zero(inner->left + offset);
    return derive({Op::Max, extent, 0}, true);
}

Extent ExtentFacts::at_most(const Extent& extent, const Extent& limit) {
    if (proves_nonnegative(limit - extent))
        return extent;
    if (proves_nonnegative(extent - limit))
        return limit;
    return derive({Op::Min, extent, limit},
                  proves_nonnegative(extent) && proves_nonnegative(limit));
}

Extent ExtentFacts::derive(const Formula& formula, bool is_nonnegative) {
    const ir::Shape operands = {formula.left, formula.right};
    // Of two open regions, the inner has the greater id.
    int region = builder_.outermost_id();
    for_each_symbol(operands, [&](const ir::Symbol& symbol) {
        if (const Computed* known = computed(symbol))
            region = std::max(region, known->region);
    });
    constexpr std::size_t longest_name = 48;
    const std::string name = call_text(formula.op, formula.left, formula.right);
    return bind({formula, region, is_nonnegative, varies(operands)},
                name.size() <= longest_name ? name : "");
}

Value ExtentFacts::evaluate(const Formula& formula, int region) {
    const auto add = [&](ir::Node::Kind kind, Values operands) {
        Value result(ir::Type::scalar(ScalarType::I64));
        builder_.append_to(region,
                           {std::move(kind), std::move(operands), {}, {result}, builder_.location});
        return result;
    };
    Values operands;
    for (const Extent& operand : {formula.left, formula.right})
        operands.push_back(operand.constant() ? builder_.extent(operand)
                                              : add(ir::ExtentValue{operand}, {}));
    return add(ir::Apply{formula.op}, operands);
}

Extent ExtentFacts::bind(Computed computed, const std::string& name) {
    for (const Computed& known : computed_)
        if (known.source == computed.source && known.is_nonnegative == computed.is_nonnegative &&
            builder_.is_open(known.region))
            return Extent(known.symbol);
    computed.symbol = {first_computed_id + static_cast<int>(computed_.size()),
                       name.empty() ? "length" : name};
    const auto* formula = std::get_if<Formula>(&computed.source);
    const bool clamps = formula != nullptr && formula->op != Op::FloorDiv;
    computed.nominal = clamps ? nominal(formula->left) : Extent(computed.symbol);
    const Value value =
        formula != nullptr ? evaluate(*formula, computed.region) : std::get<Value>(computed.source);
    builder_.append_to(computed.region,
                       {ir::Bind{computed.symbol}, {value}, {}, {}, builder_.location});
    return Extent(computed_.emplace_back(std::move(computed)).symbol);
}

const ExtentFacts::Computed* ExtentFacts::computed(const ir::Symbol& symbol) const {
    return symbol.id >= first_computed_id ? &computed_[symbol.id - first_computed_id] : nullptr;
}

Extent ExtentFacts::nominal(const Extent& extent) const {
    Extent sum;
    for (const auto& [product, coefficient] : extent.terms()) {
        Extent term = coefficient;
        for (const ir::Symbol& symbol : product)
            term =
                term * (computed(symbol) != nullptr ? computed(symbol)->nominal : Extent(symbol));
        sum = sum + term;
    }
    return sum;
}

ir::Shape ExtentFacts::nominal(ir::Shape shape) const {
    for (Extent& extent : shape)
        extent = nominal(extent);
    return shape;
}

bool ExtentFacts::is_computed(const Extent& extent) const {
    return extent.has_symbol([&](const ir::Symbol& symbol) { return computed(symbol) != nullptr; });
}

bool ExtentFacts::varies(const ir::Shape& shape) const {
    bool found = false;
    for_each_symbol(shape, [&](const ir::Symbol& symbol) {
        found = found || (computed(symbol) != nullptr && computed(symbol)->varies);
    });
    return found;
}

bool ExtentFacts::is_in_scope(const Extent& extent) const {
    return !extent.has_symbol([&](const ir::Symbol& symbol) {
        return computed(symbol) != nullptr && !builder_.is_open(computed(symbol)->region);
    });
}

bool ExtentFacts::involves_batch(const Extent& extent) const {
    return extent.has_symbol([&](const ir::Symbol& symbol) {
        return computed(symbol) == nullptr &&
               signature.symbols[symbol.id].kind == SourceKind::Batch;
    });
}

// The guards have seen the count of each port, and an axis of one is far from the end of i64.
bool ExtentFacts::is_modest(const Extent& count) const {
    const auto matches = [&](const ir::Port& port) {
        return ir::element_count(port.shape) == count;
    };
    const auto is_not_an_axis = [&](const ir::Symbol& symbol) {
        return computed(symbol) != nullptr || signature.symbols[symbol.id].kind != SourceKind::Axis;
    };
    return (has_small_terms(count, std::int64_t{1} << 40) && !count.has_symbol(is_not_an_axis)) ||
           std::ranges::any_of(signature.parameters, matches) ||
           std::ranges::any_of(signature.results, matches);
}

bool ExtentFacts::has_only_nonnegative_terms(const Extent& extent) const {
    const auto may_be_negative = [&](const ir::Symbol& symbol) {
        return computed(symbol) != nullptr ? !computed(symbol)->is_nonnegative
                                           : !std::ranges::contains(nonnegative_, Extent(symbol));
    };
    return has_small_terms(extent, std::numeric_limits<std::int64_t>::max()) &&
           std::ranges::all_of(extent.terms(), [](const auto& term) { return term.second >= 0; }) &&
           !extent.has_symbol(may_be_negative);
}

bool ExtentFacts::proves_nonnegative(const Extent& extent) const try {
    return has_only_nonnegative_terms(extent) ||
           std::ranges::any_of(nonnegative_, [&](const Extent& known) {
               return has_only_nonnegative_terms(extent - known);
           });
} catch (const std::overflow_error&) {
    return false;
}

bool has_small_terms(const Extent& extent, std::int64_t largest_constant) {
    constexpr std::int64_t largest_coefficient = 1 << 10;
    return std::ranges::all_of(extent.terms(), [&](const auto& term) {
        const auto& [product, coefficient] = term;
        const std::int64_t limit = product.empty() ? largest_constant : largest_coefficient;
        return product.size() <= 1 && -limit <= coefficient && coefficient <= limit;
    });
}

void drop_unused_symbols(ir::Region& body) {
    std::set<ir::Symbol> used;
    const auto use = [&](const ir::Symbol& symbol) { used.insert(symbol); };
    for_each_node(body, [&](const ir::Node& node) {
        if (const auto* value = node.as<ir::ExtentValue>())
            for_each_symbol({value->extent}, use);
        if (const auto* sweep = node.as<ir::Sweep>())
            for_each_symbol(sweep->domain, use);
        for (const Value& result : node.results)
            for_each_symbol(result.type().shape, use);
    });
    for_each_region(body, [&](ir::Region& region) {
        std::erase_if(region.nodes, [&](const ir::Node& node) {
            return node.is<ir::Bind>() && !used.contains(node.as<ir::Bind>()->symbol);
        });
    });
}

} // namespace kiln::frontend
