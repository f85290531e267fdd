// The IR as text, for `kiln dump`.
#pragma once

#include "ir/function.h"

namespace kiln::ir {

std::string to_text(const Function& function);

/// The node's kind and attributes, without operands or regions.
std::string describe(const Node& node);

/// Also the name of the enumerator in rt::Order.
std::string_view name_of(Order order);

} // namespace kiln::ir
