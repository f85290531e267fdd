// One step of `argmin` or `argmax`, for wherever such a fold is spelled out.
#pragma once

#include "ir/builder.h"

namespace kiln::ir {

/// Replaces the best term so far, and its position, unless it is as good as `term` or is a NaN.
inline void keep_best(Builder& b, Combiner combiner, Value& best, Value& best_position,
                      const Value& term, const Value& position) {
    const Value holds =
        b.apply(Op::Le, combiner == Combiner::ArgMin ? Values{best, term} : Values{term, best});
    const Value stays = b.apply(Op::Or, {holds, b.apply(Op::Ne, {best, best})});
    best_position = b.select(stays, best_position, position);
    best = b.select(stays, best, term);
}

} // namespace kiln::ir
