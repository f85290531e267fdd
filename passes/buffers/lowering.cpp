#include "passes/buffers/lowering.h"

#include "ir/traversal.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

namespace kiln::passes {

using namespace ir;

Values Lowering::rewrite(const Node& node) {
    if (node.is<Read>())
        return {lower_read(node)};
    if (node.is<Undefined>())
        return node.results;
    if (node.is<Pack>() && !node.operands.empty() &&
        std::ranges::all_of(mapped(node.operands), &Value::is_constant))
        return {lower_table(node)};
    if (node.is<Pack>())
        return lower_pack(node);
    if (node.is<Update>()) {
        const Values buffers = {take_over(node, node.operands[0])};
        store_element(buffers[0], node);
        occupy(buffers, node.results);
        return buffers;
    }
    if (node.is<Placed>()) {
        store_element(iteration_.buffers[0], node);
        return {mapped(node.operands[1])};
    }
    if (node.is<Sweep>())
        return lower_sweep(node);
    if (node.is<Intrinsic>())
        return lower_intrinsic(node);
    if (node.is<Loop>() || node.is<PairSums>())
        return lower_in_place(node);
    return node.is<If>() ? lower_branch(node) : copy(node);
}

Lowering::Row Lowering::locate(const Value& buffer, const Value& position) {
    const auto row = rows_.find(buffer);
    if (row == rows_.end())
        return {buffer, position};
    return locate(row->second.buffer, builder().apply(Op::Add, {row->second.first, position}));
}

Value Lowering::load(const Value& buffer, const Value& position) {
    const Row place = locate(buffer, position);
    return builder().load(place.buffer, place.first);
}

void Lowering::store(const Value& buffer, const Value& position, const Value& element) {
    const Row place = locate(buffer, position);
    builder().store(place.buffer, place.first, element);
}

void Lowering::occupy(const Values& buffers, std::span<const Value> arrays) {
    for (std::size_t i = 0; i < buffers.size(); ++i)
        if (buffers[i])
            storage_->occupy(buffers[i], arrays[i]);
}

/// Arrays of one shape move in one walk that loads before it stores, so they may swap places.
void Lowering::move_arrays(std::span<const Value> arrays, const Values& destinations,
                           const char* origin) {
    std::vector<std::pair<Value, Value>> moves;
    for (std::size_t i = 0; i < destinations.size(); ++i)
        if (const Value source = mapped(arrays[i]);
            destinations[i] && !source.is_array() && source != destinations[i])
            moves.emplace_back(source, destinations[i]);
    while (!moves.empty()) {
        const Shape shape = moves.front().first.type().shape;
        const auto has_shape = [&](const auto& move) { return move.first.type().shape == shape; };
        std::vector<std::pair<Value, Value>> group;
        std::ranges::copy_if(moves, std::back_inserter(group), has_shape);
        const Walk copy{shape, {}, Order::Any, {{origin, builder().location}}};
        builder().walk(copy, [&](const Value& position) {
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

Value Lowering::lower_read(const Node& node) {
    const Value& array = node.operands[0];
    // An undefined array has no memory, and only code that never runs reads it.
    if (mapped(array).is_array())
        return Value::number(array.element(), 0);
    const Value buffer = mapped(array);
    const bool is_own = iteration_.sweep != nullptr && reads_own_element(node, *iteration_.sweep) &&
                        buffer.type().shape == array.type().shape;
    const Value position =
        is_own ? iteration_.position
               : builder().position(buffer.type().shape, mapped(node.operands_from(1)));
    return builder().cast(load(buffer, position), array.element());
}

Value Lowering::lower_table(const Node& node) {
    const Type type = buffer_type(node.result().type());
    Values constants = mapped(node.operands);
    for (Value& constant : constants)
        constant = builder().cast(constant, type.element);
    return builder().make(Table{}, constants, type);
}

Values Lowering::lower_pack(const Node& node) {
    Values buffers = storage_->place(node.results, {{}}, [](const Value&) { return true; });
    for (std::int64_t i = 0; const Value& element : node.operands)
        store(buffers[0], Value::index(i++), mapped(element));
    occupy(buffers, node.results);
    return buffers;
}

/// A buffer that holds `base`, for a node that changes part of it.
Value Lowering::take_over(const Node& node, const Value& base) {
    const Values used = free_values(node);
    const Values buffers = storage_->place(node.results, {{base}}, [&](const Value& array) {
        return array == base || std::ranges::count(used, array) == 0;
    });
    move_arrays({&base, 1}, buffers);
    return buffers[0];
}

void Lowering::store_element(const Value& buffer, const Node& node) {
    store(buffer, builder().position(buffer.type().shape, mapped(node.operands_from(2))),
          mapped(node.operands[1]));
}

Values Lowering::lower_intrinsic(const Node& node) {
    const auto is_plain = [&](const Value& buffer) {
        return storage_->is_pointer(buffer) && !rows_.contains(buffer);
    };
    Node call{node.kind, mapped(node.operands), {}, {}, node.location};
    for (const auto [operand, buffer] : llvm::zip(node.operands, call.operands)) {
        if (operand.is_array() && !is_plain(buffer)) {
            buffer = storage_->allocate(operand);
            move_arrays({&operand, 1}, {buffer});
            storage_->occupy(buffer, operand);
        }
    }
    const Values arrays(node.results.begin(),
                        node.results.begin() +
                            static_cast<std::ptrdiff_t>(node.as<Intrinsic>()->outputs));
    const Values homes =
        storage_->place(arrays, std::vector<Values>(arrays.size()), [&](const Value& array) {
            return std::ranges::count(node.operands, array) == 0;
        });
    Values outputs;
    for (const auto [array, home] : llvm::zip(arrays, homes))
        outputs.push_back(is_plain(home) ? home : storage_->allocate(array));
    call.operands = join(call.operands, outputs);
    call.results = twins(std::span(node.results).subspan(arrays.size()));
    const Values scalars = builder().append(std::move(call));
    move_arrays(outputs, homes);
    occupy(homes, arrays);
    return join(homes, scalars);
}

Values Lowering::lower_sweep(const Node& node) {
    const Sweep& sweep = *node.as<Sweep>();
    const Values arrays(node.results.begin() + std::ssize(sweep.folds), node.results.end());
    const Node* placed = placement_of(node);
    const Values buffers =
        placed != nullptr ? Values{take_over(node, placed->operands[0])}
                          : storage_->place(arrays, std::vector(arrays.size(), free_values(node)),
                                            [&](const Value& array) {
                                                return reads_only_own_elements(node, array);
                                            });
    const int scratch_region = storage_->scratch_region().value_or(builder().region_id());
    const Walk walk{sweep.domain, sweep.folds, sweep.order, sweep.origins,
                    sweep.stays_scalar ? Spread::Nothing : Spread::Undecided};
    const Values folds = builder().walk(walk, [&](const Value& position) {
        return lower_iteration(node, buffers, position, scratch_region);
    });
    occupy(buffers, arrays);
    return join(folds, buffers);
}

/// Returns the terms. Iterations may run at once, so each has storage of its own.
Values Lowering::lower_iteration(const Node& sweep, const Values& buffers, const Value& position,
                                 int scratch_region) {
    const Region& body = sweep.body();
    const std::size_t folds = sweep.as<Sweep>()->folds.size();
    Storage own(builder(), *storage_, scratch_region);
    const llvm::SaveAndRestore storage(storage_, &own);
    const llvm::SaveAndRestore iteration(iteration_, {&sweep, position, buffers});
    Values destinations(body.yields.size());
    for (std::size_t i = folds; i < destinations.size(); ++i) {
        const Type& row = body.yields[i].type();
        if (row.shape.empty())
            continue;
        destinations[i] = Value(buffer_type(row));
        const Value size = builder().extent(element_count(row.shape));
        rows_[destinations[i]] = {buffers[i - folds], builder().apply(Op::Mul, {position, size})};
        own.add_port(destinations[i], {}, Leaf::Role::Result, true);
    }
    map(body.parameters, builder().indices(sweep.as<Sweep>()->domain, position));
    Values terms = lower_region(body, destinations);
    for (std::size_t i = folds; i < destinations.size() && placement_of(sweep) == nullptr; ++i)
        if (!destinations[i])
            store(buffers[i - folds], position, mapped(body.yields[i]));
    terms.resize(folds);
    return terms;
}

} // namespace kiln::passes
