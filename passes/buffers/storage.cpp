#include "passes/buffers/storage.h"

#include "ir/footprint.h"
#include "ir/traversal.h"

#include <algorithm>
#include <ranges>

namespace kiln::passes {
namespace {

using namespace ir;

/// Passes the hint of each result back to the array that it would replace in place.
void propagate_hints(const Node& node, const Values& uses, ValueMap<Value>& hints) {
    for (std::size_t i = 0; i < node.results.size(); ++i) {
        const auto hint = hints.find(node.results[i]);
        if (hint == hints.end())
            continue;
        const Value buffer = hint->second;
        const auto replaced = std::ranges::find_if(uses, [&](const Value& used) {
            return used.type() == node.results[i].type() && !hints.contains(used);
        });
        if (node.is<Loop>())
            hints.emplace(node.operands[i + 2], buffer);
        else if (const Node* placed = placement_of(node))
            hints.emplace(placed->operands[0], buffer);
        else if (replaced != uses.end())
            hints.emplace(*replaced, buffer);
    }
}

} // namespace

Type buffer_type(const Type& array) {
    return Type::buffer(storage_type(array.element), array.shape);
}

void Storage::add_port(const Value& buffer, const Value& occupant, Leaf::Role role, bool is_dense) {
    port_shapes_.push_back((occupant ? occupant : buffer).type().shape);
    if (!is_dense)
        spread_.insert(buffer);
    if (role != Leaf::Role::Input)
        buffers_.push_back({buffer, occupant, false, home_});
}

bool Storage::is_pointer(const Value& buffer) const {
    return is_dense(buffer) && !views_.contains(buffer);
}

bool Storage::may_write(const Value& buffer) const {
    return std::ranges::count(buffers_, buffer, &Buffer::value) != 0;
}

void Storage::enter(const Region& region, const Values& destinations, bool is_loop) {
    Scope& scope = scopes_.emplace_back();
    scope.had_written_port = has_written_port_;
    scope.is_loop = is_loop;
    scope.region = builder_.region_id();
    const std::size_t end = region.nodes.size() + 1;
    for (const Buffer& buffer : buffers_)
        scope.occupants.push_back(buffer.occupant);
    for (const Value& outside : is_loop ? free_values(region) : Values())
        scope.last_use.emplace(outside, end);
    for (std::size_t i = 0; i < destinations.size(); ++i) {
        if (destinations[i]) {
            scope.last_use.emplace(region.yields[i], end);
            scope.hints.emplace(region.yields[i], destinations[i]);
        }
    }
    for (std::size_t position = end - 1; position > 0; --position) {
        const Node& node = region.nodes[position - 1];
        Values arrays = free_values(node);
        std::erase_if(arrays, [](const Value& value) { return !value.is_array(); });
        for (const Value& array : arrays)
            scope.last_use.emplace(array, position);
        std::erase_if(arrays, [&](const Value& array) { return scope.last_use[array] > position; });
        propagate_hints(node, arrays, scope.hints);
    }
}

// What the region overwrote was not used after it, so the old occupants only matter to the other
// side of a branch, which still finds them there.
void Storage::leave() {
    const Values& occupants = scopes_.back().occupants;
    for (std::size_t i = 0; i < buffers_.size(); ++i)
        buffers_[i].occupant = i < occupants.size() ? occupants[i] : Value();
    has_written_port_ = scopes_.back().had_written_port;
    scopes_.pop_back();
}

bool Storage::is_used_later(const Value& array) const {
    return std::ranges::any_of(scopes_, [&](const Scope& scope) {
        const auto last = scope.last_use.find(array);
        return last != scope.last_use.end() && last->second > scope.position;
    });
}

void Storage::occupy(const Value& buffer, const Value& array) {
    Buffer& occupied = *std::ranges::find(buffers_, buffer, &Buffer::value);
    occupied.occupant = array;
    has_written_port_ |= !occupied.is_temporary;
}

/// Outside every loop, and ahead of any write that a failed allocation would have to undo.
int Storage::allocation_region(const Value& array) const {
    // Any other size may have a check of its own, which the allocation must not overtake.
    if (std::ranges::count(port_shapes_, array.type().shape) == 0)
        return builder_.region_id();
    if (has_written_port_)
        return home_;
    return std::prev(std::ranges::find_if(scopes_, &Scope::is_loop))->region;
}

Value Storage::allocate(const Value& array) {
    Value buffer(buffer_type(array.type()), array.name());
    const int region = allocation_region(array);
    if (scratch_region_ && !is_on_stack(buffer.type())) {
        const Value whole = buffer.twin();
        builder_.append_to(*scratch_region_, {Allocate{true}, {}, {}, {whole}, builder_.location});
        builder_.append_to(region, {ThreadPart{}, {whole}, {}, {buffer}, builder_.location});
    } else {
        builder_.append_to(region, {Allocate{}, {}, {}, {buffer}, builder_.location});
    }
    buffers_.push_back({buffer, {}, true, region});
    return buffer;
}

Values Storage::place(const Values& results, const std::vector<Values>& preferred,
                      llvm::function_ref<bool(const Value&)> may_overwrite) {
    Values chosen(results.size());
    const auto choose_where = [&](auto suits) {
        for (std::size_t i = 0; i < results.size(); ++i) {
            if (chosen[i] || !results[i].is_array())
                continue;
            const auto found = std::ranges::find_if(buffers_, [&](const Buffer& buffer) {
                const Value& occupant = buffer.occupant;
                return suits(i, buffer) && (!wants_dense || is_dense(buffer.value)) &&
                       buffer.value.type() == buffer_type(results[i].type()) &&
                       builder_.is_open(buffer.region) &&
                       std::ranges::count(chosen, buffer.value) == 0 &&
                       (!occupant || (!is_used_later(occupant) && may_overwrite(occupant)));
            });
            chosen[i] = found != buffers_.end() ? found->value : Value();
        }
    };
    choose_where([&](std::size_t i, const Buffer& buffer) {
        const auto hint = scopes_.back().hints.find(results[i]);
        return hint != scopes_.back().hints.end() && hint->second == buffer.value;
    });
    choose_where([&](std::size_t i, const Buffer& buffer) {
        return buffer.occupant && std::ranges::count(preferred[i], buffer.occupant) != 0;
    });
    choose_where([](std::size_t, const Buffer& buffer) { return buffer.is_temporary; });
    for (std::size_t i = 0; i < results.size(); ++i)
        if (!chosen[i] && results[i].is_array())
            chosen[i] = allocate(results[i]);
    return chosen;
}

} // namespace kiln::passes
