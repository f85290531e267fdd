// Which buffer holds which array, as the buffer pass goes through a function in order.
#pragma once

#include "ir/builder.h"

namespace kiln::passes {

/// Bools are stored as bytes.
ir::Type buffer_type(const ir::Type& array);

class Storage {
public:
    /// `port_shapes` are those whose size the guards have checked.
    Storage(ir::Builder& builder, std::vector<ir::Shape> port_shapes)
        : builder_(builder), port_shapes_(std::move(port_shapes)), outermost_(builder.region_id()) {
    }

    /// Offers the buffer of a `mut` parameter or of a result.
    void add(const ir::Value& buffer, const ir::Value& occupant);

    /// `destinations` has a buffer for each yield that is an array. In a loop, arrays from outside
    /// the region stay in use to its end.
    void enter(const ir::Region& region, const ir::Values& destinations, bool is_loop);
    /// Moves on to the next node of the region.
    void advance() { ++scopes_.back().position; }
    void leave();

    /// Picks a buffer for each array among the results of the current node. One that holds an
    /// array is taken only if the array is not used later and `may_overwrite` agrees.
    /// `preferred[i]` lists arrays whose buffers would suit result `i`.
    ir::Values place(const ir::Values& results, const std::vector<ir::Values>& preferred,
                     llvm::function_ref<bool(const ir::Value&)> may_overwrite);

    void occupy(const ir::Value& buffer, const ir::Value& array);

private:
    struct Buffer {
        ir::Value value;
        ir::Value occupant;
        bool is_temporary;
        int region; // in which it is allocated
    };
    struct Scope {
        ir::ValueMap<std::size_t> last_use;
        ir::ValueMap<ir::Value> hints; // where an array should be, to save a copy later
        ir::Values occupants;          // on entry
        std::size_t position = 0;      // from 1
    };

    bool is_used_later(const ir::Value& array) const;
    ir::Value allocate(const ir::Value& array);

    ir::Builder& builder_;
    std::vector<ir::Shape> port_shapes_;
    int outermost_;
    std::vector<Buffer> buffers_;
    std::vector<Scope> scopes_;
};

} // namespace kiln::passes
