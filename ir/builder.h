// Makes nodes, folding constants and sharing repeated work as it goes.
#pragma once

#include "ir/node.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace kiln::ir {

class Builder {
public:
    Location location;    // given to new nodes
    bool relaxed = false; // given to new operations

    /// Nodes go into the region that was opened last.
    void open(Values parameters = {});
    Region close(Values yields = {});
    void reopen(Region region);

    /// Identifies the open region, to ask later whether what was made in it is still in scope.
    int region_id() const { return open_.back().id; }
    int outermost_id() const { return open_.front().id; }
    bool is_open(int region_id) const;
    /// What `build` makes goes before whatever is being built in the outermost region.
    void in_outermost(llvm::function_ref<void()> build);
    /// Throws away the regions that were opened inside that one.
    void unwind_to(int region_id);

    Value apply(Op op, Values operands);
    Value cast(const Value& value, ScalarType type);
    Value select(const Value& condition, const Value& a, const Value& b);
    Value extent(const Extent& extent);
    /// How many pieces of that size cover `count`. Neither is negative.
    Value divided_up(const Value& count, const Value& size);
    void check(const Value& condition, Check check, const Values& numbers = {});

    /// Between the indices of an element and its position in C order.
    Value position(const Shape& shape, std::span<const Value> indices);
    Values indices(const Shape& shape, const Value& position);

    Value read(const Value& array, std::span<const Value> indices);
    Value update(const Value& array, const Value& element, std::span<const Value> indices);

    /// `body` gives the terms, then the elements.
    Values sweep(Sweep sweep, llvm::function_ref<Values(const Values& indices)> body);
    Values sweep(Sweep sweep, Region body);
    /// `body` gives an element, then its indices in `array`.
    Value replace_part(const Value& array, Sweep part,
                       llvm::function_ref<Values(const Values& indices)> body);
    Values loop(Loop loop, const Value& begin, const Value& end, const Values& starts, Region body);
    Values branch(const Value& condition, Region then_region, Region else_region);

    /// `body` gives the terms.
    Values walk(Walk walk, llvm::function_ref<Values(const Value& position)> body);
    Value load(const Value& buffer, const Value& position);
    void store(const Value& buffer, const Value& position, const Value& element);

    /// For the kinds that have nothing to fold.
    Value make(Node::Kind kind, Values operands, Type type);
    void make(Node::Kind kind, Values operands);

    /// Adds the node as it is, and returns its results.
    Values append(Node node);
    /// Adds the node to an open region, before whatever is being built inside that.
    void append_to(int region_id, Node node);

private:
    /// What makes two pure nodes the same.
    struct Key {
        std::size_t kind;
        int detail;
        Values operands;
        Extent extent;

        bool operator==(const Key&) const = default;
    };
    struct KeyHash {
        std::size_t operator()(const Key& key) const;
    };
    struct OpenRegion {
        int id;
        Region region;
        std::unordered_map<Key, Value, KeyHash> known;
    };

    Value find(const Key& key) const;
    Value share(Key key, Node::Kind kind, Type type);
    Values splice(Region region);

    std::vector<OpenRegion> open_;
    int regions_opened_ = 0;
};

} // namespace kiln::ir
