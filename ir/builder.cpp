#include "ir/builder.h"

#include "ir/folding.h"
#include "ir/traversal.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/ScopeExit.h>

#include <algorithm>
#include <ranges>

namespace kiln::ir {
namespace {

template <class T>
std::size_t kind_index() {
    return Node::Kind(T{}).index();
}

Type type_like(const Values& operands, ScalarType element) {
    return std::ranges::any_of(operands, &Value::is_vector) ? Type::vector(element)
                                                            : Type::scalar(element);
}

Type result_type(const Fold& fold, ScalarType term) {
    if (fold.bins != 0)
        return Type::array(term, {fold.bins});
    return Type::scalar(gives_position(fold.combiner) ? ScalarType::I64 : term);
}

Type array_type(const Node& sweep, const Value& yield) {
    if (const Node* placed = placement_of(sweep))
        return placed->operands[0].type();
    return Type::array(yield.element(), join(sweep.as<Sweep>()->domain, yield.type().shape));
}

/// Running both sides of such a branch costs less than a jump might.
bool is_trivial(const Region& region) {
    constexpr std::size_t max_nodes = 4;
    return region.nodes.size() <= max_nodes &&
           std::ranges::all_of(region.nodes,
                               [](const Node& node) {
                                   return node.is<Apply>() && info(node.as<Apply>()->op).cost < 2;
                               }) &&
           std::ranges::none_of(region.yields, &Value::is_array);
}

/// Maps each element that the sweep only reads to the array it comes from.
ValueMap<Value> copied_elements(const Node& sweep) {
    ValueMap<Value> sources;
    ValueSet local;
    for (const Node& node : sweep.body().nodes) {
        if (reads_own_element(node, sweep) && !local.contains(node.operands[0]))
            sources[node.result()] = node.operands[0];
        std::ranges::copy_if(node.results, std::inserter(local, local.end()), &Value::is_array);
    }
    return sources;
}

} // namespace

void Builder::open(Values parameters) {
    reopen({std::move(parameters), {}, {}});
}

void Builder::reopen(Region region) {
    open_.push_back({++regions_opened_, std::move(region), {}});
}

Region Builder::close(Values yields) {
    Region region = std::move(open_.back().region);
    open_.pop_back();
    region.yields = std::move(yields);
    return region;
}

bool Builder::is_open(int region_id) const {
    return std::ranges::count(open_, region_id, &OpenRegion::id) != 0;
}

void Builder::in_outermost(llvm::function_ref<void()> build) {
    std::vector<OpenRegion> inner(std::move_iterator(open_.begin() + 1),
                                  std::move_iterator(open_.end()));
    unwind_to(outermost_id());
    const llvm::scope_exit resume([&] {
        unwind_to(outermost_id());
        std::ranges::move(inner, std::back_inserter(open_));
    });
    build();
}

void Builder::unwind_to(int region_id) {
    while (open_.back().id != region_id)
        open_.pop_back();
}

Values Builder::append(Node node) {
    // A copy of the same code may bind the same symbol again.
    const auto* bind = node.as<Bind>();
    if (bind != nullptr &&
        open_.back().known.erase({kind_index<Bind>(), bind->symbol.id, {}, {}}) != 0)
        std::erase_if(open_.back().known, [&](const auto& entry) {
            return entry.first.extent.has_symbol(
                [&](const Symbol& s) { return s == bind->symbol; });
        });
    return open_.back().region.nodes.emplace_back(std::move(node)).results;
}

void Builder::append_to(int region_id, Node node) {
    std::ranges::find(open_, region_id, &OpenRegion::id)->region.nodes.push_back(std::move(node));
}

Value Builder::make(Node::Kind kind, Values operands, Type type) {
    return append(
        {std::move(kind), std::move(operands), {}, {Value(std::move(type))}, location})[0];
}

void Builder::make(Node::Kind kind, Values operands) {
    append({std::move(kind), std::move(operands), {}, {}, location});
}

std::size_t Builder::KeyHash::operator()(const Key& key) const {
    llvm::hash_code hash = llvm::hash_combine(key.kind, key.detail);
    for (const Value& operand : key.operands)
        hash = llvm::hash_combine(hash, operand.hash());
    for (const auto& [product, coefficient] : key.extent.terms())
        hash = llvm::hash_combine(hash, product.empty() ? -1 : product.back().id, coefficient);
    return hash;
}

Value Builder::find(const Key& key) const {
    for (const OpenRegion& region : std::views::reverse(open_))
        if (const auto found = region.known.find(key); found != region.known.end())
            return found->second;
    return {};
}

Value Builder::share(Key key, Node::Kind kind, Type type) {
    if (Value known = find(key))
        return known;
    Value value = make(std::move(kind), key.operands, std::move(type));
    open_.back().known.emplace(std::move(key), value);
    return value;
}

Value Builder::apply(Op op, Values operands) {
    const ScalarType element =
        info(op).operands == Operands::Compared ? ScalarType::Bool : operands.back().element();
    Type type = type_like(operands, element);
    if (Value folded = fold(op, operands, element); folded && folded.type() == type)
        return folded;
    const bool is_relaxed = relaxed && is_float(element) && op != Op::Select;
    const int detail = 2 * static_cast<int>(op) + (is_relaxed ? 1 : 0);
    return share({kind_index<Apply>(), detail, std::move(operands), {}}, Apply{op, is_relaxed},
                 std::move(type));
}

// Bools convert through a comparison or a choice, so that a mask never needs converting.
Value Builder::cast(const Value& value, ScalarType type) {
    if (value.element() == type)
        return value;
    if (type == ScalarType::Bool)
        return apply(Op::Ne, {value, Value::number(value.element(), 0)});
    if (value.element() == ScalarType::Bool)
        return select(value, Value::number(type, 1), Value::number(type, 0));
    if (Value folded = fold(Op::Cast, {value}, type))
        return folded;
    return share({kind_index<Apply>(), -1 - static_cast<int>(type), {value}, {}}, Apply{Op::Cast},
                 type_like({value}, type));
}

Value Builder::select(const Value& condition, const Value& a, const Value& b) {
    return apply(Op::Select, {condition, a, b});
}

Value Builder::extent(const Extent& extent) {
    if (const auto constant = extent.constant())
        return Value::index(*constant);
    // These keys mark the symbols that a Bind would have to search for.
    for (const auto& term : extent.terms())
        for (const Symbol& symbol : term.first)
            open_.back().known.try_emplace({kind_index<Bind>(), symbol.id, {}, {}});
    return share({kind_index<ExtentValue>(), 0, {}, extent}, ExtentValue{extent},
                 Type::scalar(ScalarType::I64));
}

Value Builder::divided_up(const Value& count, const Value& size) {
    return apply(Op::Quotient,
                 {apply(Op::Add, {count, apply(Op::Sub, {size, Value::index(1)})}), size});
}

void Builder::check(const Value& condition, Check check, const Values& numbers) {
    Key key{kind_index<Check>(), 0, {condition}, {}};
    if (condition == Value::boolean(true) || find(key))
        return;
    make(std::move(check), join({condition}, numbers));
    open_.back().known.emplace(std::move(key), condition);
}

Value Builder::position(const Shape& shape, std::span<const Value> indices) {
    Value position = indices.empty() ? Value::index(0) : indices[0];
    for (std::size_t axis = 1; axis < indices.size(); ++axis)
        position = apply(Op::Add, {apply(Op::Mul, {position, extent(shape[axis])}), indices[axis]});
    return position;
}

Values Builder::indices(const Shape& shape, const Value& position) {
    Values indices(shape.size(), position);
    for (std::size_t axis = shape.size(); axis-- > 1;) {
        const Value length = extent(shape[axis]);
        indices[axis - 1] = apply(Op::Quotient, {indices[axis], length});
        indices[axis] =
            shape[axis] == 1
                ? Value::index(0)
                : apply(Op::Sub, {indices[axis], apply(Op::Mul, {indices[axis - 1], length})});
    }
    return indices;
}

Value Builder::read(const Value& array, std::span<const Value> indices) {
    return share({kind_index<Read>(), 0, join({array}, indices), {}}, Read{},
                 Type::scalar(array.element()));
}

Value Builder::update(const Value& array, const Value& element, std::span<const Value> indices) {
    if (find({kind_index<Read>(), 0, join({array}, indices), {}}) == element)
        return array;
    Value updated = make(Update{}, join({array, element}, indices), array.type());
    updated.suggest_name(array.name());
    return updated;
}

Values Builder::sweep(Sweep sweep, llvm::function_ref<Values(const Values&)> body) {
    Values indices;
    for (std::size_t axis = 0; axis < sweep.domain.size(); ++axis)
        indices.emplace_back(Type::scalar(ScalarType::I64));
    const Location sweep_location = location;
    open(indices);
    Region region = close(body(indices));
    location = sweep_location;
    return this->sweep(std::move(sweep), std::move(region));
}

Values Builder::sweep(Sweep sweep, Region body) {
    const Values yields = std::exchange(body.yields, {});
    Node node{std::move(sweep), {}, {}, {}, location};
    node.regions.push_back(std::move(body));
    const Sweep& made = *node.as<Sweep>();
    const ValueMap<Value> copies = copied_elements(node);
    Values results;
    for (const Value& yield : yields) {
        const bool is_fold = results.size() < made.folds.size();
        if (!is_fold && copies.contains(yield)) {
            results.push_back(copies.at(yield));
            continue;
        }
        results.emplace_back(is_fold ? result_type(made.folds[results.size()], yield.element())
                                     : array_type(node, yield));
        node.body().yields.push_back(yield);
        node.results.push_back(results.back());
    }
    append(std::move(node));
    return results;
}

Value Builder::replace_part(const Value& array, Sweep part,
                            llvm::function_ref<Values(const Values&)> body) {
    Value replaced = sweep(std::move(part), [&](const Values& indices) {
        return Values{make(Placed{}, join({array}, body(indices)), Type::scalar(array.element()))};
    })[0];
    replaced.suggest_name(array.name());
    return replaced;
}

Values Builder::loop(Loop loop, const Value& begin, const Value& end, const Values& starts,
                     Region body) {
    if (loop.breaks && body.yields.back() == Value::boolean(false)) {
        loop.breaks = false;
        body.yields.pop_back();
    }
    Node node{loop, {begin, end}, {}, {}, location};
    Region kept{{body.parameters[0]}, std::move(body.nodes), {}};
    ValueMap<Value> unchanged;
    Values results;
    for (std::size_t i = 0; i < starts.size(); ++i) {
        const Value& carried = body.parameters[i + 1];
        if (body.yields[i] == carried || body.yields[i] == starts[i]) {
            unchanged[carried] = starts[i];
            results.push_back(starts[i]);
            continue;
        }
        results.push_back(carried.twin());
        node.operands.push_back(starts[i]);
        node.results.push_back(results.back());
        kept.parameters.push_back(carried);
        kept.yields.push_back(body.yields[i]);
    }
    if (loop.breaks)
        kept.yields.push_back(body.yields.back());
    substitute(kept, unchanged);
    node.regions.push_back(std::move(kept));
    append(std::move(node));
    return results;
}

Values Builder::walk(Walk walk, llvm::function_ref<Values(const Value&)> body) {
    Node node{std::move(walk), {}, {}, {}, location};
    const Value position(Type::scalar(ScalarType::I64), "i");
    open({position});
    node.regions.push_back(close(body(position)));
    for (const Value& term : node.body().yields) {
        Type type = result_type(node.as<Walk>()->folds[node.results.size()], term.element());
        type.form = type.shape.empty() ? term.type().form : Type::Form::Buffer;
        node.results.emplace_back(type);
    }
    location = node.location;
    return append(std::move(node));
}

Value Builder::load(const Value& buffer, const Value& position) {
    return make(Load{}, {buffer, position}, Type::scalar(buffer.element()));
}

void Builder::store(const Value& buffer, const Value& position, const Value& element) {
    make(Store{}, {buffer, position, cast(element, buffer.element())});
}

Values Builder::splice(Region region) {
    for (Node& node : region.nodes)
        append(std::move(node));
    return std::move(region.yields);
}

Values Builder::branch(const Value& condition, Region then_region, Region else_region) {
    if (condition.is_constant())
        return splice(std::move(condition.as_integer() != 0 ? then_region : else_region));
    if (is_trivial(then_region) && is_trivial(else_region)) {
        Values results = splice(std::move(then_region));
        const Values others = splice(std::move(else_region));
        for (std::size_t i = 0; i < results.size(); ++i)
            results[i] = select(condition, results[i], others[i]);
        return results;
    }
    Node node{If{}, {condition}, {}, {}, location};
    Values results = std::exchange(then_region.yields, {});
    const Values others = std::exchange(else_region.yields, {});
    for (std::size_t i = 0; i < results.size(); ++i) {
        if (results[i] == others[i])
            continue;
        then_region.yields.push_back(results[i]);
        else_region.yields.push_back(others[i]);
        results[i] = results[i].twin();
        results[i].suggest_name(others[i].name());
        node.results.push_back(results[i]);
    }
    node.regions.push_back(std::move(then_region));
    node.regions.push_back(std::move(else_region));
    append(std::move(node));
    return results;
}

} // namespace kiln::ir
