// The routines of kiln/primitives/shares.h, which the passes for several ranks add calls of.
#pragma once

#include "ir/node.h"

namespace kiln::passes {

struct RankRoutine {
    std::string_view name;
    std::size_t outputs = 0;

    ir::Intrinsic call() const { return {std::string(name), outputs, {}, ""}; }
    bool is_called_by(const ir::Node& node) const {
        return node.is<ir::Intrinsic>() && node.as<ir::Intrinsic>()->name == name;
    }
};

/// () -> bool
inline constexpr RankRoutine all_ranks_go_on = {"all_ranks_go_on"};
/// (position, count) -> bool
inline constexpr RankRoutine is_in_share = {"is_in_share"};
/// (share, count, whole)
inline constexpr RankRoutine gather_column = {"gather_column", 1};
/// (whole, count, share)
inline constexpr RankRoutine copy_share = {"copy_share", 1};

} // namespace kiln::passes
