// The rules of fusion. Each rewrites the nodes directly in one region, and keeps their results.
#pragma once

#include "ir/rewriter.h"

namespace kiln::passes {

/// What may compute the elements of an array in place of reading them.
enum class Readers : std::uint8_t {
    /// Of what is computed from a broadcast, such as the cube of a matrix product. The reference
    /// path needs this much too.
    Folds,
    Sweeps,
    SweepsAndLoops,
};

void interchange_loops(ir::Region& region);
void inline_producers(ir::Region& region, Readers readers);
void merge_siblings(ir::Region& region);

/// Copies the body of a sweep into another, where some arrays exist only as their own element.
class ElementRewriter : public ir::Rewriter {
public:
    using Rewriter::Rewriter;

    ir::ValueMap<ir::Value> elements;

protected:
    ir::Values rewrite(const ir::Node& node) override {
        const auto known = node.is<ir::Read>() ? elements.find(node.operands[0]) : elements.end();
        return known != elements.end() ? ir::Values{known->second} : copy(node);
    }
};

} // namespace kiln::passes
