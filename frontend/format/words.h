// The tokens of a file, each with its comments and with what the style says of the gap before it.
#pragma once

#include "frontend/syntax/lexer.h"

#include <span>
#include <vector>

namespace kiln::frontend::format {

/// A gap in which a line may end, from the loosest. Each precedence of operator adds one to the
/// last.
enum class Joint : std::uint8_t { Statement, Flow, Item, Else, Body, Operator, None = 255 };

struct Comment {
    std::string_view text;
    bool follows_blank_line = false;
};

struct Word {
    Token token;
    std::vector<Comment> above; // each on a line of its own
    std::string_view trailing;  // a comment, with its slashes
    bool follows_blank_line = false;

    std::size_t partner = 0; // of an opening bracket, the position of the closing one
    Joint joint = Joint::None;
    int spaces = 0;           // before it, unless it starts a line
    bool breaks = false;      // it starts a line, however short the one before is
    bool is_optional = false; // a comma that shows only if the closing bracket starts a line

    bool is(std::string_view spelling) const { return token.is(spelling); }
    bool opens() const { return partner != 0; }
    bool opens_block() const { return is("{") && !token.delimits_list; }
    bool is_assignment() const;
};

/// `tokens` come from parsing `source` without an error. The last word is its end.
std::vector<Word> words_of(std::string_view source, const std::vector<Token>& tokens);

/// Without comments, so that a signature reads the same however its file is laid out.
std::string on_one_line(std::span<const Token> tokens);

/// Whether they differ in white space at most.
bool means_the_same(const Word& a, const Word& b);

} // namespace kiln::frontend::format
