// Gives every array a place in memory, which turns the array IR into the loop IR.
//
//   y = sweep { i -> x[i] * 2 }  yield y   =>   walk { i -> store(result, i, load(x, i) * 2) }
//
// An array is made where it will be needed, or in place of one that it replaces. Otherwise it gets
// a temporary, and is copied when its region ends.
#include "ir/rewriter.h"
#include "ir/traversal.h"
#include "passes/buffers/storage.h"
#include "passes/passes.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

Values scalars_of(std::span<const Value> values) {
    Values scalars;
    std::ranges::copy_if(values, std::back_inserter(scalars), std::not_fn(&Value::is_array));
    return scalars;
}

/// Fills the places that have no buffer with the scalars, in order.
Values interleave(Values buffers, const Values& scalars) {
    auto scalar = scalars.begin();
    for (Value& value : buffers)
        if (!value)
            value = *scalar++;
    return buffers;
}

/// Maps each array to its buffer. An undefined array has none, and stays as it is.
class Lowering : public Rewriter {
public:
    Lowering(Builder& builder, Storage& storage) : Rewriter(builder), storage_(storage) {}

    /// Leaves the arrays that the region yields in `destinations`, and returns the scalars.
    Values lower_region(const Region& region, const Values& destinations, bool is_loop) {
        const Location location = builder().location;
        storage_.enter(region, destinations, is_loop);
        if (is_loop)
            occupy(destinations, std::span(region.parameters).subspan(1));
        for (const Node& node : region.nodes) {
            storage_.advance();
            inline_node(node);
        }
        builder().location = location;
        move_arrays(region.yields, destinations);
        storage_.leave();
        return mapped(scalars_of(region.yields));
    }

private:
    Values rewrite(const Node& node) override {
        if (node.is<Read>())
            return {lower_read(node)};
        if (node.is<Undefined>())
            return node.results;
        if (node.is<Pack>() && !node.operands.empty() &&
            std::ranges::all_of(mapped(node.operands), &Value::is_constant))
            return {lower_table(node)};
        if (node.is<Pack>())
            return lower_pack(node);
        if (node.is<Update>())
            return lower_update(node);
        if (node.is<Sweep>())
            return lower_sweep(node);
        if (node.is<Loop>() || node.is<PairSums>())
            return lower_in_place(node);
        return node.is<If>() ? lower_branch(node) : copy(node);
    }

    Value load(const Value& buffer, const Value& position) {
        return builder().make(Load{}, {buffer, position}, Type::scalar(buffer.element()));
    }

    void store(const Value& buffer, const Value& position, const Value& element) {
        builder().make(Store{}, {buffer, position, builder().cast(element, buffer.element())});
    }

    Values walk(Walk walk, const Values& results, llvm::function_ref<Values(const Value&)> body) {
        Node node{std::move(walk), {}, {}, {}, builder().location};
        const Value position(Type::scalar(ScalarType::I64), "i");
        builder().open({position});
        node.regions.push_back(builder().close(body(position)));
        for (const Value& fold : std::span(results).first(node.body().yields.size()))
            node.results.emplace_back(fold.is_array() ? buffer_type(fold.type()) : fold.type(),
                                      fold.name());
        return builder().append(std::move(node));
    }

    void occupy(const Values& buffers, std::span<const Value> arrays) {
        for (std::size_t i = 0; i < buffers.size(); ++i)
            if (buffers[i])
                storage_.occupy(buffers[i], arrays[i]);
    }

    /// Arrays of one shape move in one walk that loads before it stores, so they may swap places.
    void move_arrays(std::span<const Value> arrays, const Values& destinations,
                     const char* origin = "copy") {
        std::vector<std::pair<Value, Value>> moves;
        for (std::size_t i = 0; i < destinations.size(); ++i)
            if (const Value source = mapped(arrays[i]);
                destinations[i] && !source.is_array() && source != destinations[i])
                moves.emplace_back(source, destinations[i]);
        while (!moves.empty()) {
            const Shape shape = moves.front().first.type().shape;
            const auto has_shape = [&](const auto& move) {
                return move.first.type().shape == shape;
            };
            std::vector<std::pair<Value, Value>> group;
            std::ranges::copy_if(moves, std::back_inserter(group), has_shape);
            walk({element_count(shape), {}, Order::Any, {{origin, builder().location}}, 0, 0}, {},
                 [&](const Value& position) {
                     Values elements;
                     for (const auto& move : group)
                         elements.push_back(load(move.first, position));
                     for (std::size_t i = 0; i < elements.size(); ++i)
                         store(group[i].second, position, elements[i]);
                     return Values();
                 });
            std::erase_if(moves, has_shape);
        }
    }

    Value lower_read(const Node& node) {
        const Value& array = node.operands[0];
        const Value position =
            sweep_ != nullptr && reads_own_element(node, *sweep_)
                ? position_
                : builder().position(array.type().shape, mapped(node.operands_from(1)));
        return builder().cast(load(mapped(array), position), array.element());
    }

    Value lower_table(const Node& node) {
        const Type type = buffer_type(node.result().type());
        Values constants = mapped(node.operands);
        for (Value& constant : constants)
            constant = builder().cast(constant, type.element);
        return builder().make(Table{}, constants, type);
    }

    Values lower_pack(const Node& node) {
        Values buffers = storage_.place(node.results, {{}}, [](const Value&) { return true; });
        for (std::int64_t i = 0; const Value& element : node.operands)
            store(buffers[0], Value::index(i++), mapped(element));
        occupy(buffers, node.results);
        return buffers;
    }

    Values lower_update(const Node& node) {
        const Value& base = node.operands[0];
        Values buffers = storage_.place(node.results, {{base}}, [](const Value&) { return true; });
        move_arrays({&base, 1}, buffers);
        store(buffers[0], builder().position(base.type().shape, mapped(node.operands_from(2))),
              mapped(node.operands[1]));
        occupy(buffers, node.results);
        return buffers;
    }

    Values lower_sweep(const Node& node) {
        const Sweep& sweep = *node.as<Sweep>();
        const Values arrays(node.results.begin() + std::ssize(sweep.folds), node.results.end());
        const Values buffers = storage_.place(
            arrays, std::vector(arrays.size(), free_values(node)),
            [&](const Value& array) { return reads_only_own_elements(node, array); });
        Walk header{element_count(sweep.domain), sweep.folds, sweep.order, sweep.origins};
        header.stays_scalar = sweep.stays_scalar;
        const Values folds = walk(header, node.results, [&](const Value& position) {
            const llvm::SaveAndRestore in_sweep(sweep_, &node);
            position_ = position;
            Values yields = inline_region(node.body(), builder().indices(sweep.domain, position));
            for (std::size_t i = 0; i < buffers.size(); ++i)
                store(buffers[i], position, yields[sweep.folds.size() + i]);
            yields.resize(sweep.folds.size());
            return yields;
        });
        occupy(buffers, arrays);
        return join(folds, buffers);
    }

    /// For a loop or pair sums, whose last operands are updated where they lie.
    /// Pairs read each record many times, which always repays copying the fields in use into
    /// columns, once for all the steps around them.
    Values lower_in_place(const Node& node) {
        const llvm::SaveAndRestore dense(storage_.wants_dense,
                                         storage_.wants_dense || contains<PairSums>(node));
        const std::size_t first_updated = node.is<Loop>() ? 2 : node.pair_terms()->reads;
        const auto updated = node.operands_from(first_updated);
        const Values read =
            join(free_values(node.body()), std::span(node.operands).first(first_updated));
        std::vector<Values> preferred;
        for (const Value& start : updated)
            preferred.push_back({start});
        const Values buffers = storage_.place(node.results, preferred, [&](const Value& array) {
            return std::ranges::count(read, array) == 0;
        });

        Values spread;
        Values columns;
        for (const Value& array : storage_.wants_dense ? read : Values()) {
            if (!storage_.is_dense(mapped(array)) && std::ranges::count(spread, array) == 0) {
                spread.push_back(array);
                columns.push_back(storage_.allocate(array));
            }
        }
        const Values homes = mapped(spread);
        move_arrays(join(spread, updated), join(columns, buffers),
                    storage_.wants_dense ? "columns" : "copy");
        occupy(columns, spread);
        map(spread, columns);
        Values results = node.is<Loop>() ? lower_loop(node, buffers) : lower_pairs(node, buffers);
        map(spread, homes);
        occupy(buffers, node.results);
        return results;
    }

    Values lower_pairs(const Node& node, const Values& sums) {
        const Values reads = mapped(std::span(node.operands).first(node.pair_terms()->reads));
        Node lowered{node.kind, join(reads, sums), {}, {}, node.location};
        lowered.regions.push_back(rewrite_region(node.body()));
        builder().append(std::move(lowered));
        return sums;
    }

    Values lower_loop(const Node& node, const Values& buffers) {
        const Region& body = node.body();
        const Values parameters = twins(scalars_of(body.parameters));
        map(body.parameters, interleave(join({Value()}, buffers), parameters));
        builder().open(parameters);
        Region lowered = builder().close(lower_region(body, buffers, true));
        return interleave(buffers, builder().loop(*node.as<Loop>(), mapped(node.operands[0]),
                                                  mapped(node.operands[1]),
                                                  mapped(scalars_of(node.operands_from(2))),
                                                  std::move(lowered)));
    }

    Values lower_branch(const Node& node) {
        std::vector<Values> preferred;
        for (std::size_t i = 0; i < node.results.size(); ++i)
            preferred.push_back({node.regions[0].yields[i], node.regions[1].yields[i]});
        const Values buffers =
            storage_.place(node.results, preferred, [](const Value&) { return true; });
        std::vector<Region> sides;
        for (const Region& side : node.regions) {
            builder().open();
            sides.push_back(builder().close(lower_region(side, buffers, false)));
        }
        occupy(buffers, node.results);
        return interleave(buffers, builder().branch(mapped(node.operands[0]), std::move(sides[0]),
                                                    std::move(sides[1])));
    }

    Storage& storage_;
    const Node* sweep_ = nullptr;
    Value position_;
};

} // namespace

void run_buffers(Function& function, const Target& target) {
    const std::vector<Leaf> leaves = leaves_of(function.signature);
    Values parameters;
    for (const Leaf& leaf : leaves)
        parameters.emplace_back(leaf.type.shape.empty() ? leaf.type : buffer_type(leaf.type),
                                leaf.name);
    Builder builder;
    builder.location = function.location;
    builder.open(parameters);
    Storage storage(builder);
    Lowering lowering(builder, storage);
    lowering.map(function.body.parameters, parameters);

    Values destinations;
    for (std::size_t i = 0; const Leaf& leaf : leaves) {
        const Value buffer = leaf.type.shape.empty() ? Value() : parameters[i];
        if (leaf.role != Leaf::Role::Input)
            destinations.push_back(buffer);
        if (buffer)
            storage.add_port(
                buffer, leaf.role != Leaf::Role::Result ? function.body.parameters[i] : Value(),
                leaf.role, leaf.stride(target.layout) == 1);
        ++i;
    }
    function.body = builder.close(lowering.lower_region(function.body, destinations, false));
    function.level = Function::Level::Loop;
}

} // namespace kiln::passes
