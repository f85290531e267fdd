#include "frontend/format/words.h"

#include "frontend/format/gaps.h"
#include "frontend/syntax/grammar.h"

#include <algorithm>

namespace kiln::frontend::format {
namespace {

/// `gap` is the white space and the comments between the last of `words` and `next`.
void read_gap(llvm::StringRef gap, std::vector<Word>& words, Word& next) {
    for (bool starts_line = words.empty();; starts_line = true) {
        const llvm::StringRef space = gap.substr(0, gap.find("//"));
        const bool has_blank_line = space.count('\n') > 1;
        gap = gap.drop_front(space.size());
        if (gap.empty()) {
            next.follows_blank_line = has_blank_line;
            return;
        }
        const llvm::StringRef comment = gap.substr(0, gap.find_first_of("\r\n"));
        gap = gap.drop_front(comment.size());
        if (starts_line || space.find_first_of("\r\n") != llvm::StringRef::npos)
            next.above.push_back({comment.rtrim(" \t"), has_blank_line});
        else
            words.back().trailing = comment.rtrim(" \t");
    }
}

std::vector<Word> with_comments(std::string_view source, const std::vector<Token>& tokens) {
    std::vector<Word> words;
    const char* end = start_of(source);
    for (const Token& token : tokens) {
        Word word;
        word.token = token;
        read_gap(std::string_view(end, start_of(token.written())), words, word);
        end = start_of(token.written()) + token.written().size();
        words.push_back(std::move(word));
    }
    return words;
}

/// Whether a separator before the comment decides if it is refused as a division.
bool may_read_as_divisor(std::string_view comment) {
    return !comment.empty() && parse_comment(comment.substr(2)) != nullptr;
}

/// Gives the separator's comment to the word before it, if that changes nothing.
bool drop_separator(Word& before, const Word& separator) {
    if (!separator.above.empty() || may_read_as_divisor(separator.trailing) ||
        (!separator.trailing.empty() && !before.trailing.empty()))
        return false;
    before.trailing = separator.trailing.empty() ? before.trailing : separator.trailing;
    return true;
}

bool closes_list(const Word& word) {
    return word.token.delimits_list &&
           (word.is(")") || word.is("]") || word.is("}") || word.is(">"));
}

/// Without the `;` and `,` that only end a statement or a list.
std::vector<Word> without_needless_separators(const std::vector<Word>& words) {
    std::vector<Word> kept;
    std::size_t next = 0; // the first later word that is no `;`
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (words[i].is(";") || words[i].is(",")) {
            for (next = std::max(next, i + 1); words[next].is(";");)
                ++next;
            const Word& after = words[next];
            const bool is_last = closes_list(after) || after.is("}") || next + 1 == words.size();
            // A bare `return` would take the next statement for its value.
            const bool is_needed = !is_last && (!after.token.starts_statement || kept.empty() ||
                                                kept.back().is("return") || kept.back().is(","));
            if (!is_needed && !kept.empty() && drop_separator(kept.back(), words[i]))
                continue;
        }
        kept.push_back(words[i]);
    }
    return kept;
}

Word optional_comma_after(Word& last) {
    Word comma;
    comma.token.kind = Token::Kind::Symbol;
    comma.token.text = ",";
    comma.trailing = std::exchange(last.trailing, "");
    comma.is_optional = true;
    return comma;
}

/// Pairs the brackets, and ends each list of several items with an optional comma.
std::vector<Word> with_paired_brackets(std::vector<Word> words) {
    struct Open {
        std::size_t position;
        bool has_comma = false;
    };
    std::vector<Open> open;
    std::vector<Word> paired;
    for (Word& word : words) {
        if (word.is("(") || word.is("[") || word.is("{") ||
            (word.is("<") && word.token.delimits_list)) {
            open.push_back({paired.size()});
        } else if (word.is(",") && !open.empty()) {
            open.back().has_comma = true;
        } else if (word.is(")") || word.is("]") || word.is("}") || closes_list(word)) {
            if (Word& last = paired.back(); closes_list(word) && open.back().has_comma &&
                                            !last.is(",") && !may_read_as_divisor(last.trailing))
                paired.push_back(optional_comma_after(last));
            paired[open.back().position].partner = paired.size();
            open.pop_back();
        }
        paired.push_back(std::move(word));
    }
    return paired;
}

} // namespace

bool Word::is_assignment() const {
    return is("=") || is("+=") || is("-=") || is("*=") || is("/=");
}

std::vector<Word> words_of(std::string_view source, const std::vector<Token>& tokens) {
    std::vector<Word> words =
        with_paired_brackets(without_needless_separators(with_comments(source, tokens)));
    decide_gaps(words);
    return words;
}

std::string on_one_line(std::span<const Token> tokens) {
    std::vector<Word> words(tokens.size() + 1);
    for (std::size_t i = 0; i < tokens.size(); ++i)
        words[i].token = tokens[i];
    words = with_paired_brackets(without_needless_separators(words));
    decide_gaps(words);
    std::string text;
    for (const Word& word : words)
        if (!word.is_optional)
            text.append(word.spaces, ' ').append(word.token.written());
    return text;
}

bool means_the_same(const Word& a, const Word& b) {
    return a.token.written() == b.token.written() && a.joint == b.joint &&
           a.trailing == b.trailing &&
           std::ranges::equal(a.above, b.above, {}, &Comment::text, &Comment::text);
}

} // namespace kiln::frontend::format
