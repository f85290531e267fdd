#include "ir/signature.h"

namespace kiln::ir {

int slot_count(const Port& port) {
    const auto* record = std::get_if<RecordPtr>(&port.element);
    return record != nullptr ? static_cast<int>(columns_of(**record).size()) : 1;
}

std::string type_text(const Port& port) {
    return (port.is_mut ? "mut " : "") + name_of(port.element) +
           (port.shape.empty() ? "" : to_string(port.shape));
}

} // namespace kiln::ir
