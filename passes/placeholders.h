// What the side of a branch yields when nothing will read it.
#pragma once

#include "ir/builder.h"

namespace kiln::passes {

inline ir::Values placeholders(ir::Builder& builder, const ir::Values& like) {
    ir::Values values;
    for (const ir::Value& value : like)
        values.push_back(value.is_array() ? builder.make(ir::Undefined{}, {}, value.type())
                                          : ir::Value::number(value.element(), 0));
    return values;
}

/// What `compute` gives, for use in a loop. It is skipped unless the loop `runs`, since an empty
/// loop may have nothing to load.
inline ir::Values ahead_of_loop(ir::Builder& builder, const ir::Value& runs,
                                llvm::function_ref<ir::Values()> compute) {
    builder.open();
    const ir::Values values = compute();
    ir::Region computed = builder.close(values);
    return builder.branch(runs, std::move(computed), {{}, {}, placeholders(builder, values)});
}

} // namespace kiln::passes
