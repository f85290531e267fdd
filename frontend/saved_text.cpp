#include "frontend/saved_text.h"

#include <llvm/Support/JSON.h>

#include <ranges>

namespace kiln::frontend {
namespace {

constexpr std::string_view straight_quote = "write a straight quote, `\"`";

constexpr Habit lookalikes[] = {
    {"\u201C", "curly quote", straight_quote},
    {"\u201D", "curly quote", straight_quote},
    {"\u201E", "curly quote", straight_quote},
    {"\u2018", "curly quote", straight_quote},
    {"\u2019", "curly quote", straight_quote},
    {"\u00AB", "angle quote", straight_quote},
    {"\u00BB", "angle quote", straight_quote},
    {"\u2212", "typographic minus", "write `-`"},
    {"\u2013", "dash", "write `-`"},
    {"\u2014", "dash", "write `-`"},
    {"\u00D7", "multiplication sign", "write `*`"},
    {"\u2026", "ellipsis", "write three dots, `...`"},
    {"\u00A0", "no-break space", "write a plain space"},
    {"\u200B", "space of no width", "delete it"},
};

} // namespace

std::string encoding_fault(llvm::StringRef text) {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.contains('\0'))
        return "the file is UTF-16 or binary, not UTF-8";
    if (std::size_t offset = 0; !llvm::json::isUTF8(text, &offset))
        return "line " + std::to_string(text.take_front(offset).count('\n') + 1) +
               " is not valid UTF-8";
    return "";
}

void end_lines_with_feeds(std::string& text) {
    bool precedes_feed = false;
    for (char& byte : std::views::reverse(text)) {
        if (byte != '\r')
            precedes_feed = byte == '\n';
        else if (!precedes_feed)
            byte = '\n';
    }
}

std::string Habit::advice() const {
    return "the " + std::string(description) + " `" + std::string(spelling) + "` is not ASCII; " +
           std::string(hint);
}

std::optional<Habit> find_lookalike(llvm::StringRef text) {
    const auto position = [&](const Habit& habit) { return text.find(habit.spelling); };
    const Habit first = std::ranges::min(lookalikes, {}, position);
    return text.contains(first.spelling) ? std::optional(first) : std::nullopt;
}

} // namespace kiln::frontend
