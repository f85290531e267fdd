#include "frontend/format/gaps.h"

#include <algorithm>
#include <utility>

namespace kiln::frontend::format {
namespace {

bool is_any_of(const Word& word, std::initializer_list<std::string_view> spellings) {
    return std::ranges::any_of(spellings, [&](std::string_view text) { return word.is(text); });
}

/// Decides the gaps of what stands directly inside one pair of brackets, or in the file.
class GapRules {
public:
    /// `opener` is null for the file.
    GapRules(std::vector<Word>& words, const Word* opener) : words_(words), opener_(opener) {}

    /// Returns whether the brackets go on lines apart from what they hold.
    bool decide(std::size_t begin, std::size_t end) {
        bool is_expanded = false;
        std::size_t statements = 0;
        for (std::size_t i = begin; i < end; i = std::max(i, words_[i].partner) + 1) {
            Word& word = words_[i];
            word.joint = i == begin ? Joint::None : joint_before(i);
            word.spaces = i == begin ? int{is_in_braces()} : spaces_before(i);
            word.breaks = follows_comment(i) || keeps_break(i, i == begin);
            statements += i == begin || word.joint == Joint::Statement ? 1 : 0;
            is_expanded |= word.breaks;
            if (word.is("if") && !word.token.starts_operand && words_[i + 1].is("("))
                body_of_if_ = words_[i + 1].partner + 1;
            if (word.opens())
                decide_inside(i);
        }
        return is_expanded || (opener_ != nullptr && is_in_block() && statements > 1 && !is_op());
    }

private:
    void decide_inside(std::size_t open) {
        const std::size_t close = words_[open].partner;
        bool is_expanded = GapRules(words_, &words_[open]).decide(open + 1, close);
        is_expanded |= follows_comment(close);
        for (std::size_t i = open + 1; words_[open].opens_block() && i <= close; ++i)
            is_expanded |= close > open + 1 && (words_[i].breaks || words_[i].token.starts_line);
        words_[close].spaces = words_[open].is("{") ? 1 : 0;
        words_[close].breaks = is_expanded;
        words_[open + 1].breaks = is_expanded;
    }

    bool is_in_block() const { return opener_ == nullptr || opener_->opens_block(); }
    bool is_in_braces() const { return opener_ != nullptr && opener_->is("{"); }
    bool is_in(std::string_view bracket) const { return opener_ && opener_->is(bracket); }

    /// The body of an op may have several statements on its line.
    bool is_op() const {
        return is_any_of(opener_[-1], {"self", "pairwise", "reduce", "scan"}) ||
               (opener_[-1].is(")") && is_any_of(opener_[-2], {"exact", "pairs"}));
    }

    bool follows_comment(std::size_t i) const {
        return !words_[i].above.empty() || (i > 0 && !words_[i - 1].trailing.empty());
    }

    bool is_branch(const Word& word) const {
        return word.is("|") && word.token.precedence == 0 && !is_in("<");
    }

    /// Whether it is the `|>` in `| kernel k |>` or `| step |>`.
    bool ends_branch_head(std::size_t i) const {
        return is_branch(words_[i - 2]) || is_branch(words_[i - 3]);
    }

    Joint joint_before(std::size_t i) const {
        const Word& word = words_[i];
        if (word.token.starts_statement && !word.is(";"))
            return Joint::Statement;
        if (is_branch(word) || (word.is("|>") && !ends_branch_head(i)))
            return Joint::Flow;
        if (words_[i - 1].is(",") && !word.is(";"))
            return Joint::Item;
        if (word.is("else") && !words_[i - 1].is("}") && !words_[i - 1].is("."))
            return Joint::Else;
        if (i == body_of_if_ && !word.opens_block())
            return Joint::Body;
        if (word.token.precedence == 0)
            return Joint::None;
        return Joint(std::to_underlying(Joint::Operator) + word.token.precedence);
    }

    /// A break after an operator or a `|>` moves in front of it.
    bool keeps_break(std::size_t i, bool is_first) const {
        const Word& word = words_[i];
        if (is_first || word.joint == Joint::Statement)
            return word.token.starts_line || opener_ == nullptr;
        if (word.joint == Joint::Item || word.joint == Joint::Body)
            return word.token.starts_line;
        return word.joint != Joint::None &&
               (word.token.starts_line ||
                (words_[i + 1].token.starts_line && !follows_comment(i + 1)));
    }

    /// Whether it is a sign, a negation or the `@` of Koru's builtins.
    bool is_prefix(const Word& word) const {
        return word.token.precedence == 0 && is_any_of(word, {"-", "+", "~", "!", "@"});
    }

    /// Whether it is the `/` or the `:` of `std/kernel:`.
    bool is_in_module_path(std::size_t i) const {
        const auto is_slash = [](const Word& w) { return w.is("/") && w.token.precedence == 0; };
        return is_slash(words_[i]) || (words_[i].is(":") && i >= 2 && is_slash(words_[i - 2]));
    }

    bool clings_to_next(std::size_t i) const {
        const Word& word = words_[i];
        return is_any_of(word, {".", ".."}) || is_prefix(word) || is_in_module_path(i) ||
               (word.is(":") && is_in("[")) || (word.is("=") && is_in("("));
    }

    bool clings_to_previous(std::size_t i) const {
        const Word& word = words_[i];
        if (word.opens() && !word.is("{"))
            return !word.token.starts_operand && !is_any_of(words_[i - 1], {"if", "->"});
        return is_any_of(word, {".", "..", ",", ";", ":"}) || is_in_module_path(i) ||
               (word.is("=") && is_in("("));
    }

    /// Whether they would read as other tokens with nothing between them, as `0..` and `.5` would.
    static bool would_merge(const Token& first, const Token& second) {
        const bool is_number =
            first.kind == Token::Kind::Integer || first.kind == Token::Kind::Real;
        return (is_number && second.is(".")) ||
               (first.written().ends_with('.') && second.written().starts_with('.'));
    }

    int spaces_before(std::size_t i) const {
        if (words_[i].joint == Joint::Statement)
            return 2;
        if (words_[i].joint == Joint::Item || would_merge(words_[i - 1].token, words_[i].token))
            return 1;
        return clings_to_next(i - 1) || clings_to_previous(i) ? 0 : 1;
    }

    std::vector<Word>& words_;
    const Word* opener_;
    std::size_t body_of_if_ = 0; // of the last `if` statement
};

} // namespace

void decide_gaps(std::vector<Word>& words) {
    GapRules(words, nullptr).decide(0, words.size() - 1);
    words.back().breaks = true;
}

} // namespace kiln::frontend::format
