// The lines that the formatter has written so far.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln::frontend::format {

/// In characters.
std::size_t width_of(std::string_view text);

class Page {
public:
    /// Stays on the current line if that is empty.
    void start_line(std::size_t indent);
    /// Puts one before the current line, which is empty, unless it is the first.
    void add_blank_line();
    void write(std::string_view text, int spaces_before);
    /// Nothing more may be written on the line.
    void end_with_comment(std::string_view comment) { lines_.back().comment = comment; }

    bool is_line_empty() const { return lines_.back().code.empty(); }
    std::size_t line_number() const { return lines_.size(); }
    std::size_t indent() const { return lines_.back().indent; }
    std::size_t column() const { return lines_.back().width; }

    /// The comments at the ends of neighbouring lines are lined up.
    std::string text(std::string_view line_ending) const;

private:
    struct Line {
        std::size_t indent = 0;
        std::size_t width = 0; // with the indent
        std::string code = {};
        std::string_view comment = {};
    };
    std::vector<Line> lines_ = {Line()};
};

} // namespace kiln::frontend::format
