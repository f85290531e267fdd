#include "ir/verifier.h"

#include "ir/printer.h"
#include "ir/traversal.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <stdexcept>

namespace kiln::ir {
namespace {

using Form = Type::Form;

struct Broken : std::logic_error {
    using std::logic_error::logic_error;
};

void require(bool holds, const Node& node, std::string_view rule) {
    if (!holds)
        throw Broken(describe(node) + ": " + std::string(rule));
}

bool same_types(std::span<const Value> a, std::span<const Value> b) {
    return std::ranges::equal(a, b, {}, &Value::type, &Value::type);
}

bool is_scalar(const Value& value, ScalarType type) {
    return value.type() == Type::scalar(type);
}

bool indexes(const Value& array, std::span<const Value> indices) {
    return array.is_array() && array.type().shape.size() == indices.size() &&
           std::ranges::all_of(indices,
                               [](const Value& i) { return is_scalar(i, ScalarType::I64); });
}

void check_types(const Apply& apply, const Node& node) {
    require(std::ssize(node.operands) == info(apply.op).arity, node, "wrong number of operands");
    const ScalarType type = node.operands.back().element();
    const bool selects = apply.op == Op::Select;
    require(!selects || node.operands[0].element() == ScalarType::Bool, node, "needs a bool");
    for (const Value& operand : node.operands_from(selects ? 1 : 0)) {
        require(operand.element() == type && accepts(apply.op, type), node, "wrong operand type");
        require(operand.type().form == node.result().type().form, node, "wrong operand form");
    }
}

void check_types(const Loop& loop, const Node& node) {
    const Region& body = node.body();
    const auto next = std::span(body.yields).first(body.yields.size() - (loop.breaks ? 1 : 0));
    require(is_scalar(node.operands[0], ScalarType::I64) &&
                is_scalar(node.operands[1], ScalarType::I64),
            node, "bounds must be i64");
    require(same_types(node.operands_from(2), node.results) && same_types(next, node.results) &&
                same_types(std::span(body.parameters).subspan(1), node.results),
            node, "carried values change type");
    require(!loop.breaks || is_scalar(body.yields.back(), ScalarType::Bool), node, "bad stop");
}

void check_types(const If& /*branch*/, const Node& node) {
    require(is_scalar(node.operands[0], ScalarType::Bool), node, "needs a scalar bool");
    for (const Region& region : node.regions)
        require(same_types(region.yields, node.results), node, "branches yield other types");
}

void check_types(const Sweep& sweep, const Node& node) {
    const Region& body = node.body();
    require(body.parameters.size() == sweep.domain.size(), node, "needs one index per axis");
    require(body.yields.size() == node.results.size(), node, "needs one yield per result");
    for (std::size_t i = 0; i < body.yields.size(); ++i) {
        const Type& yield = body.yields[i].type();
        const Node* placed = placement_of(node);
        const Type array = placed != nullptr
                               ? placed->operands[0].type()
                               : Type::array(yield.element, join(sweep.domain, yield.shape));
        require(i < sweep.folds.size()
                    ? yield.form == Form::Scalar && yield.element != ScalarType::Bool
                    : node.results[i].type() == array,
                node, "wrong result type");
    }
}

void check_types(const Walk& walk, const Node& node) {
    require(node.body().yields.size() == walk.folds.size(), node, "needs one term per fold");
    for (const Value& term : node.body().yields)
        require(term.is_vector() || walk.lanes == 0, node, "wrong term form");
}

void check_types(const Pairs& pairs, const Node& node) {
    const Region& body = node.body();
    require(same_types(node.operands, node.results), node, "needs one result per operand");
    require(body.yields.size() == node.operands.size() + pairs.fields.size() &&
                same_types(std::span(body.parameters).subspan(2), body.yields),
            node, "fields or carried values change type");
}

void check_pair_terms(const PairTerms& terms, const Node& node) {
    require(node.body().parameters.size() == 2 + 2 * terms.reads, node,
            "needs both sides of each read");
    std::size_t yield = 0;
    for (std::size_t i = 0; i < terms.sums.size(); ++i)
        for (std::size_t k = 0; k < 2 * terms.sums[i].terms; ++k)
            require(node.body().yields.at(yield++).element() ==
                        node.operands.at(terms.reads + i).element(),
                    node, "wrong term type");
}

void check_types(const Read& /*read*/, const Node& node) {
    require(indexes(node.operands[0], node.operands_from(1)), node, "needs one index per axis");
}

void check_types(const Update& /*update*/, const Node& node) {
    require(indexes(node.operands[0], node.operands_from(2)), node, "needs one index per axis");
    require(is_scalar(node.operands[1], node.result().element()), node, "wrong element type");
}

void check_types(const Placed& /*placed*/, const Node& node) {
    check_types(Update{}, node);
}

void check_types(const Store& store, const Node& node) {
    const Value& element = node.operands[2];
    require(node.operands[0].type().form == Form::Buffer, node, "needs a buffer");
    require(element.element() == node.operands[0].element() &&
                element.is_vector() == (store.access != Access::Scalar),
            node, "wrong element type");
}

void check_types(const auto& /*kind*/, const Node& /*node*/) {}

class Verifier {
public:
    explicit Verifier(Function::Level level)
        : foreign_(level == Function::Level::Array ? Form::Buffer : Form::Array) {}

    void visit(const Region& region) {
        define(region.parameters);
        for (const Node& node : region.nodes) {
            require(in_scope(node.operands), node, "an operand is not in scope");
            for (const Region& inner : node.regions)
                visit(inner);
            std::visit([&](const auto& kind) { check_types(kind, node); }, node.kind);
            if (const PairTerms* terms = node.pair_terms())
                check_pair_terms(*terms, node);
            define(node.results);
        }
        if (!in_scope(region.yields))
            throw Broken("a yield is not in scope");
        forget(region.parameters);
        for (const Node& node : region.nodes)
            forget(node.results);
    }

private:
    void define(const Values& values) {
        for (const Value& value : values) {
            if (value.type().form == foreign_)
                throw Broken(value.type().str() + " belongs to the other IR level");
            if (!is_visible_.try_emplace(value.identity(), true).second)
                throw Broken("a value is defined twice");
        }
    }

    void forget(const Values& values) {
        for (const Value& value : values)
            is_visible_[value.identity()] = false;
    }

    bool in_scope(const Values& values) const {
        return std::ranges::all_of(values, [&](const Value& value) {
            return value && (value.is_constant() || is_visible_.lookup(value.identity()));
        });
    }

    Form foreign_;
    llvm::DenseMap<const void*, bool> is_visible_; // of each value that has been defined
};

} // namespace

std::optional<std::string> verify(const Function& function) {
    try {
        Verifier(function.level).visit(function.body);
        return std::nullopt;
    } catch (const Broken& broken) {
        return broken.what();
    }
}

} // namespace kiln::ir
