#include "driver/difference.h"

#include "frontend/saved_text.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringExtras.h>

namespace kiln::driver {
namespace {

constexpr std::size_t max_lines_shown = 15;

/// Editors choose how lines end, and whether the last one does.
std::vector<std::string> lines_of(llvm::StringRef saved) {
    saved.consume_front("\xEF\xBB\xBF");
    std::string text = saved.str();
    frontend::end_lines_with_feeds(text);
    std::vector<std::string> lines;
    for (const llvm::StringRef line : llvm::split(text, '\n'))
        lines.push_back(line.rtrim('\r').str());
    if (lines.back().empty())
        lines.pop_back();
    return lines;
}

std::string show(char mark, llvm::ArrayRef<std::string> lines, std::size_t number) {
    std::string text;
    for (const std::string& line : lines.take_front(max_lines_shown))
        text += std::string{mark, ' '} + std::to_string(number++) + ": " + line + "\n";
    if (lines.size() > max_lines_shown)
        text += std::string{mark, ' '} + "and " + std::to_string(lines.size() - max_lines_shown) +
                " more lines\n";
    return text;
}

} // namespace

std::string difference(llvm::StringRef expected, llvm::StringRef actual) {
    const std::vector<std::string> expected_lines = lines_of(expected);
    const std::vector<std::string> actual_lines = lines_of(actual);
    llvm::ArrayRef removed = expected_lines;
    llvm::ArrayRef added = actual_lines;
    std::size_t number = 1;
    for (; !removed.empty() && !added.empty() && removed.front() == added.front(); ++number) {
        removed = removed.drop_front();
        added = added.drop_front();
    }
    while (!removed.empty() && !added.empty() && removed.back() == added.back()) {
        removed = removed.drop_back();
        added = added.drop_back();
    }
    return show('-', removed, number) + show('+', added, number);
}

} // namespace kiln::driver
