// The chain of ops in a flow. Each op becomes a sweep or a loop, as its contract allows.
#pragma once

#include "frontend/lower/context.h"

namespace kiln::frontend {

struct FlowResult {
    Operand records;
    Group slots;
};

/// If `in_place`, the flow's source is a place that holds the records after each op.
FlowResult lower_flow_ops(Context& cx, const ast::Flow& flow, const Operand& source, bool in_place);

/// The scope of code that runs once per element, and so can change nothing outside itself.
class BodyScope {
public:
    explicit BodyScope(Context& cx)
        : block_(*cx.frame), writable_(cx.frame->first_writable, cx.frame->variables.size()),
          in_body_(cx.frame->in_flow_body, true), per_element_(cx.per_element, true),
          returned_(cx.frame->returned, nullptr), stopped_(cx.frame->stopped, nullptr) {}

private:
    BlockScope block_;
    llvm::SaveAndRestore<std::size_t> writable_;
    llvm::SaveAndRestore<bool> in_body_;
    llvm::SaveAndRestore<bool> per_element_;
    llvm::SaveAndRestore<Variable*> returned_;
    llvm::SaveAndRestore<Variable*> stopped_;
};

} // namespace kiln::frontend
