#include "frontend/format/page.h"

#include <algorithm>

namespace kiln::frontend::format {

std::size_t width_of(std::string_view text) {
    return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

void Page::start_line(std::size_t indent) {
    if (!is_line_empty())
        lines_.emplace_back();
    lines_.back() = {indent, indent};
}

void Page::add_blank_line() {
    if (lines_.size() > 1)
        lines_.insert(lines_.end() - 1, Line());
}

void Page::write(std::string_view text, int spaces_before) {
    const std::size_t spaces = is_line_empty() ? 0 : spaces_before;
    lines_.back().code.append(spaces, ' ').append(text);
    lines_.back().width += spaces + width_of(text);
}

std::string Page::text(std::string_view line_ending) const {
    constexpr std::size_t gap = 4;
    std::string text;
    std::size_t comment_column = 0;
    const auto end = lines_.end() - (is_line_empty() ? 1 : 0);
    for (auto line = lines_.begin(); line != end; ++line) {
        text.append(line->indent, ' ').append(line->code);
        if (line->comment.empty())
            comment_column = 0;
        else if (comment_column == 0)
            for (auto later = line; later != end && !later->comment.empty(); ++later)
                comment_column = std::max(comment_column, later->width + gap);
        if (comment_column != 0)
            text.append(comment_column - line->width, ' ').append(line->comment);
        text += line_ending;
    }
    return text;
}

} // namespace kiln::frontend::format
