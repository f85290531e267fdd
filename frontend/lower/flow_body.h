// Lowers the body of one op, for one record or one pair.
#pragma once

#include "frontend/lower/slots.h"

namespace kiln::frontend {

/// The scope of code that runs once per element, and so can change nothing outside itself.
class BodyScope {
public:
    explicit BodyScope(Context& cx)
        : block_(*cx.frame), writable_(cx.frame->first_writable, cx.frame->variables().size()),
          in_body_(cx.frame->in_flow_body, true), per_element_(cx.per_element, true),
          returned_(cx.frame->returned, nullptr), stopped_(cx.frame->stopped, nullptr),
          deposits_(cx.frame->deposits) {}

private:
    BlockScope block_;
    llvm::SaveAndRestore<std::size_t> writable_;
    llvm::SaveAndRestore<bool> in_body_;
    llvm::SaveAndRestore<bool> per_element_;
    llvm::SaveAndRestore<Variable*> returned_;
    llvm::SaveAndRestore<Variable*> stopped_;
    llvm::SaveAndRestore<decltype(Frame::deposits)> deposits_;
};

/// What a body starts from, and what it leaves.
struct BodyState {
    std::vector<Records> elements; // `k`, and `k.other` if there is one
    Values cells;                  // of the slots; afterwards, also a term per binned statement
};

BodyState lower_body(Context& cx, const ast::FlowOp& op, const ast::Name& element,
                     const SlotUpdates& updates, const BodyState& before);

} // namespace kiln::frontend
