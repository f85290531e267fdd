#include "frontend/format/layout.h"

#include "frontend/format/page.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <span>

namespace kiln::frontend::format {
namespace {

constexpr std::size_t max_columns = 100;
constexpr std::size_t indent_step = 4;

/// Positions of words, whose brackets are paired among themselves.
struct Run {
    std::size_t begin;
    std::size_t end;
    std::size_t reach; // the words before this have to share a line with its last one
};

class Layout {
public:
    explicit Layout(const std::vector<Word>& words) : words_(words) {
        offsets_.push_back(0);
        for (const Word& word : words)
            offsets_.push_back(
                offsets_.back() +
                (word.is_optional ? 0 : word.spaces + width_of(word.token.written())));
        next_break_.resize(words.size() + 1, words.size());
        for (std::size_t i = words.size(); i-- > 0;)
            next_break_[i] = words[i].breaks ? i : next_break_[i + 1];
    }

    std::string text(std::string_view line_ending) {
        const std::size_t end = words_.size() - 1;
        print_statements({0, end, end}, 0);
        print_comments(end, 0, true);
        return page_.text(line_ending);
    }

private:
    /// The word after this one, or after the brackets that it opens.
    std::size_t after(std::size_t i) const { return std::max(i, words_[i].partner) + 1; }

    Joint loosest_joint(const Run& run) const {
        Joint loosest = Joint::None;
        for (std::size_t i = after(run.begin); i < run.end; i = after(i))
            loosest = std::min(loosest, words_[i].joint);
        return loosest;
    }

    std::vector<Run> split(const Run& run, Joint joint) const {
        std::vector<Run> parts;
        for (std::size_t i = run.begin; i < run.end; i = after(i)) {
            if (i != run.begin && words_[i].joint != joint)
                continue;
            if (!parts.empty())
                parts.back().end = parts.back().reach = i;
            parts.push_back({i, run.end, run.reach});
        }
        return parts;
    }

    /// A line is better broken inside a block or after an `=` than on the way to one.
    std::size_t reach_from(std::size_t i, const Run& run) const {
        for (; i < run.end; i = after(i))
            if (words_[i].opens_block() || (words_[i].is_assignment() && words_[i].spaces > 0))
                return i + 1;
        return run.reach;
    }

    bool has_break(std::size_t begin, std::size_t end) const {
        return next_break_[begin + 1] < end;
    }

    /// Of the words up to `end`, or up to a break that is certain.
    std::size_t width(std::size_t begin, std::size_t end) const {
        end = std::min(end, next_break_[begin + 1]);
        return offsets_[end] - offsets_[begin] - words_[begin].spaces +
               (words_[end - 1].is_optional ? 1 : 0);
    }

    bool fits(std::size_t begin, std::size_t end) const {
        const std::size_t spaces = page_.is_line_empty() ? 0 : words_[begin].spaces;
        return page_.column() + spaces + width(begin, end) <= max_columns;
    }

    bool fits_on_a_line(const Run& run, std::size_t indent) const {
        return !has_break(run.begin, run.end) && indent + width(run.begin, run.end) <= max_columns;
    }

    /// Returns whether a blank line may follow.
    bool print_comments(std::size_t i, std::size_t indent, bool allows_blank) {
        for (const Comment& comment : words_[i].above) {
            page_.start_line(indent);
            if (std::exchange(allows_blank, true) && comment.follows_blank_line)
                page_.add_blank_line();
            page_.write(comment.text, 0);
        }
        return allows_blank;
    }

    void break_before(std::size_t i, std::size_t indent, bool allows_blank = false) {
        allows_blank = print_comments(i, indent, allows_blank);
        page_.start_line(indent);
        if (allows_blank && words_[i].follows_blank_line)
            page_.add_blank_line();
    }

    void print_word(std::size_t i) {
        const Word& word = words_[i];
        if (word.breaks && !page_.is_line_empty()) // a comment stands where no joint is
            break_before(i, indent_ + (word.is("else") ? 0 : indent_step));
        page_.write(word.token.written(), word.spaces);
        page_.end_with_comment(word.trailing);
    }

    /// Prints a statement, an op or an item, to which its blocks are aligned.
    void print_unit(const Run& run, std::size_t hang = indent_step) {
        const llvm::SaveAndRestore indent(indent_, page_.indent());
        const llvm::SaveAndRestore line(first_line_, page_.line_number());
        print(run, hang);
    }

    /// `hang` is how much deeper its further lines are indented.
    void print(const Run& run, std::size_t hang = indent_step) {
        const Joint joint = loosest_joint(run);
        if (joint == Joint::Flow)
            print_flow(run);
        else if (joint != Joint::None)
            print_chain(run, joint, joint == Joint::Else && is_if_statement(run) ? 0 : hang);
        else
            for (std::size_t i = run.begin; i < run.end; i = after(i))
                words_[i].opens() ? print_brackets(i, run) : print_word(i);
    }

    bool is_if_statement(const Run& run) const {
        return words_[run.begin].is("if") && !words_[run.begin].token.starts_operand;
    }

    void print_statements(const Run& run, std::size_t indent) {
        for (const Run& statement : split(run, Joint::Statement)) {
            break_before(statement.begin, indent, statement.begin != run.begin);
            print_unit(statement);
        }
    }

    /// As many on each line as fit, unless the writer has ended it sooner.
    void print_items(const Run& run, std::size_t indent, bool is_list) {
        for (const Run& item : split(run, Joint::Item)) {
            const bool is_first = item.begin == run.begin;
            if (is_first || words_[item.begin].breaks || page_.line_number() != item_line_ ||
                !fits(item.begin, reach_from(item.begin, item)))
                break_before(item.begin, indent, !is_first);
            const std::size_t line = page_.line_number();
            print_unit(item, is_list ? indent_step : 0);
            item_line_ = line;
        }
    }

    void print_chain(const Run& run, Joint joint, std::size_t hang) {
        const std::size_t indent = page_.indent() + hang;
        for (const Run& part : split(run, joint)) {
            const bool is_body = joint == Joint::Body && part.begin != run.begin;
            const bool overflows =
                may_wrap_ && !fits(part.begin, is_body ? part.reach : reach_from(part.begin, part));
            if (part.begin != run.begin && (words_[part.begin].breaks || overflows))
                break_before(part.begin, indent);
            is_body ? print_unit(part) : print(part);
        }
    }

    /// The ops after a branch's first are indented, if each of them takes one line.
    std::size_t hang_of_ops(std::span<const Run> parts) const {
        const auto is_branch = [&](const Run& part) { return words_[part.begin].is("|"); };
        if (!is_branch(parts[0]) || !fits_on_a_line(parts[0], indent_))
            return 0;
        for (std::size_t i = 1; i < parts.size() && !is_branch(parts[i]); ++i)
            if (!fits_on_a_line(parts[i], indent_ + indent_step))
                return 0;
        return indent_step;
    }

    /// Breaks at all of its joints or at none.
    void print_flow(const Run& run) {
        const std::vector<Run> parts = split(run, Joint::Flow);
        const bool is_broken =
            has_break(run.begin, parts.back().begin + 1) || !fits(run.begin, run.reach);
        std::size_t hang = 0;
        for (std::size_t i = 0; i < parts.size(); ++i) {
            const bool is_op = words_[parts[i].begin].is("|>");
            hang = is_op ? hang : hang_of_ops(std::span(parts).subspan(i));
            if (is_broken && i > 0)
                break_before(parts[i].begin, indent_ + (is_op ? hang : 0));
            print_unit(parts[i]);
        }
    }

    bool expands(std::size_t open, const Run& around) const {
        const std::size_t close = words_[open].partner;
        if (words_[close].breaks || close == open + 1)
            return words_[close].breaks;
        if (words_[open].opens_block())
            return page_.line_number() != first_line_ || !fits(open, reach_from(close + 1, around));
        // What follows a condition is the better one to break.
        const bool is_condition = words_[open - 1].is("if") && !words_[close + 1].opens_block();
        return close > open + 2 &&
               !fits(open, is_condition ? close + 1 : reach_from(close + 1, around));
    }

    void print_brackets(std::size_t open, const Run& around) {
        const std::size_t close = words_[open].partner;
        if (words_[open].breaks && !page_.is_line_empty())
            break_before(open, indent_ + (words_[open].opens_block() ? 0 : indent_step));
        const bool is_expanded = expands(open, around);
        print_word(open);
        const llvm::SaveAndRestore wraps(may_wrap_, is_expanded);
        if (is_expanded)
            print_expanded(open);
        else
            print_inline({open + 1, close - (words_[close - 1].is_optional ? 1 : 0), close + 1});
        print_word(close);
    }

    void print_inline(const Run& inside) {
        const llvm::SaveAndRestore indent(indent_, page_.indent());
        if (inside.begin != inside.end)
            for (const Run& statement : split(inside, Joint::Statement))
                print_unit(statement);
    }

    void print_expanded(std::size_t open) {
        const Word& opener = words_[open];
        const Run inside{open + 1, opener.partner, opener.partner};
        const std::size_t indent = opener.opens_block() ? indent_ : page_.indent();
        if (opener.opens_block())
            print_statements(inside, indent + indent_step);
        else
            print_items(inside, indent + indent_step, opener.token.delimits_list);
        print_comments(inside.end, indent + indent_step, inside.begin != inside.end);
        page_.start_line(indent);
    }

    const std::vector<Word>& words_;
    std::vector<std::size_t> offsets_;    // the width of the words before each, on one line
    std::vector<std::size_t> next_break_; // the first word from each on that breaks
    Page page_;
    std::size_t indent_ = 0;     // of the unit that is being printed
    std::size_t first_line_ = 0; // where that unit began
    std::size_t item_line_ = 0;  // where the last item began
    bool may_wrap_ = true;       // not directly inside brackets that are not expanded
};

} // namespace

std::string lay_out(const std::vector<Word>& words, std::string_view line_ending) {
    return Layout(words).text(line_ending);
}

} // namespace kiln::frontend::format
