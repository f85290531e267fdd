#include "frontend/lower/wording.h"

#include <llvm/ADT/StringRef.h>

namespace kiln::frontend {

std::string quote(std::string_view text) {
    return "`" + std::string(text) + "`";
}

std::string suggest(std::string_view name, const std::vector<std::string>& candidates) {
    std::size_t closest = name.size() <= 2 ? 1 : name.size() == 3 ? 2 : 3;
    std::string hint;
    for (const std::string& candidate : candidates) {
        const std::size_t distance = llvm::StringRef(name).edit_distance_insensitive(
            candidate, /*AllowReplacements=*/true, /*MaxEditDistance=*/3);
        if (distance < closest && !candidate.empty()) {
            closest = distance;
            hint = "did you mean " + quote(candidate) + "?";
        }
    }
    return hint;
}

std::string count_of(std::size_t count, const std::string& one, const std::string& many) {
    return std::to_string(count) + " " + (count == 1 ? one : many.empty() ? one + "s" : many);
}

} // namespace kiln::frontend
