#include "frontend/syntax/lexer.h"

#include "frontend/limits.h"
#include "frontend/saved_text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>

namespace kiln::frontend {
namespace {

// Longer ones first.
constexpr std::string_view symbols[] = {"...", "..", "|>", "->", "**", "<<", ">>", "<=", ">=", "==",
                                        "!=",  "+=", "-=", "*=", "/=", "(",  ")",  "[",  "]",  "{",
                                        "}",   ",",  ";",  ":",  ".",  "=",  "+",  "-",  "*",  "/",
                                        "%",   "@",  "<",  ">",  "!",  "&",  "|",  "^",  "~"};

/// Spellings that people bring from other languages.
constexpr Habit habits[] = {
    {"&&", "`&&`", "write `and`"},
    {"||", "`||`", "write `or`"},
    {"/*", "`/*`", "comments start with `//`"},
    {"?", "`?`", "write `if (c) a else b`, or `where(c, a, b)` to choose per element"},
    {"#include", "`#include`", "write `import \"file.h\"`"},
    {"#", "`#`", "comments start with `//`"},
    {"'", "single quote", "text goes between double quotes"},
};

constexpr std::string_view spaces[] = {" ", "\t", "\r", "\n", "\f", "\u00A0", "\uFEFF"};

/// Beyond ASCII, everything but the blocks of punctuation and symbols.
bool is_letter(llvm::UTF32 c) {
    if (c < 0xC0)
        return c == '_' || c == 0xB5 || (c < 0x80 && llvm::isAlpha(static_cast<char>(c)));
    return c != 0xD7 && c != 0xF7 && (c < 0x2000 || (c > 0x303F && c < 0xFE00));
}

class Lexer {
    using Kind = Token::Kind;

public:
    Lexer(std::string_view source, ir::Diagnostics* diagnostics)
        : rest_(source), diagnostics_(diagnostics) {}

    std::vector<Token> run() {
        tokens_.reserve(std::min(rest_.size(), max_tokens) + 1); // untouched pages cost nothing
        do {
            Token token = skip_space_and_comments();
            const char* start = start_of(rest_);
            if (tokens_.size() == max_tokens && !rest_.empty()) {
                invalid(start, "too-large",
                        "a file has at most " + std::to_string(max_tokens) + " tokens");
                return {{Kind::End, rest_.substr(rest_.size()), true, {}, {}}};
            }
            token.kind = scan();
            token.text = {start, start_of(rest_)};
            if (token.kind == Kind::Text || token.kind == Kind::RawBlock)
                token.text = token.text.substr(1, token.text.size() - 2);
            tokens_.push_back(token);
        } while (tokens_.back().kind != Kind::End);
        return std::move(tokens_);
    }

private:
    char peek(std::size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }

    bool at(std::string_view text) const { return peek() == text[0] && rest_.starts_with(text); }

    std::string_view take(std::size_t size) {
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    std::string_view take_line() { return take(rest_.find_first_of("\r\n")); }

    void take_while(bool (*accepts)(char)) {
        while (accepts(peek()))
            take(1);
    }

    std::size_t character_size() const {
        return llvm::getNumBytesForUTF8(static_cast<llvm::UTF8>(peek()));
    }

    bool at_letter() const {
        const auto* start = reinterpret_cast<const llvm::UTF8*>(start_of(rest_));
        llvm::UTF32 character = 0;
        llvm::convertUTF8Sequence(&start, start + rest_.size(), &character, llvm::strictConversion);
        return !rest_.empty() && is_letter(character);
    }

    Kind invalid(const char* where, std::string name, std::string message, std::string hint = "") {
        if (diagnostics_ != nullptr)
            diagnostics_->error(ir::Location::getFromPointer(where), std::move(name),
                                std::move(message), std::move(hint));
        return Kind::Invalid;
    }

    Token skip_space_and_comments() {
        Token next;
        next.starts_line = tokens_.empty();
        int line_breaks = 0;
        while (true) {
            const auto* space =
                std::ranges::find_if(spaces, [&](std::string_view s) { return at(s); });
            if (space != std::end(spaces)) {
                next.starts_line = next.starts_line || *space == "\n" || *space == "\r";
                if (take(space->size()) == "\n" && ++line_breaks > 1)
                    next.comment_above = {};
            } else if (!rest_.starts_with("//")) {
                return next;
            } else if (!next.starts_line) {
                tokens_.back().comment_after = take_line().substr(2);
            } else {
                const char* first =
                    next.comment_above.empty() ? start_of(rest_) : next.comment_above.data();
                take_line();
                next.comment_above = {first, start_of(rest_)};
                line_breaks = 0;
            }
        }
    }

    Kind scan() {
        if (rest_.empty())
            return Kind::End;
        if (at_letter()) {
            take_name();
            return Kind::Name;
        }
        if (llvm::isDigit(peek()) || (peek() == '.' && llvm::isDigit(peek(1))))
            return scan_number();
        if (peek() == '"')
            return scan_text();
        if (peek() == '{' && follows_print_block())
            return scan_raw_block();
        return scan_symbol();
    }

    void take_name() {
        while (at_letter() || llvm::isDigit(peek()))
            take(character_size());
    }

    Kind scan_number() {
        const char* start = start_of(rest_);
        Kind kind = Kind::Integer;
        if (peek() == '0' && (peek(1) == 'x' || peek(1) == 'X') && llvm::isHexDigit(peek(2))) {
            take(2);
            take_while(llvm::isHexDigit);
        } else {
            take_while(llvm::isDigit);
            if (peek() == '.' && peek(1) != '.') {
                take(1);
                if (!llvm::isDigit(peek()))
                    return invalid(start, "bad-number", "a decimal point needs a digit after it",
                                   "write `" + std::string(start, start_of(rest_)) + "0`");
                take_while(llvm::isDigit);
                kind = Kind::Real;
            }
            const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
            if ((peek() == 'e' || peek() == 'E') && llvm::isDigit(peek(1 + sign))) {
                take(1 + sign);
                take_while(llvm::isDigit);
                kind = Kind::Real;
            }
        }
        if (!at_letter())
            return kind;
        take_name();
        return invalid(start, "bad-number",
                       "`" + std::string(start, start_of(rest_)) + "` is not a number",
                       "numbers have no suffix or separator; `f32(1.0)` gives one a type");
    }

    Kind scan_text() {
        const char* start = take(1).data();
        while (!rest_.empty() && peek() != '"' && peek() != '\n')
            take(peek() == '\\' && peek(1) != '\n' ? 2 : 1);
        if (peek() != '"') {
            const auto habit = find_lookalike(std::string_view(start, start_of(rest_)));
            return invalid(start, "unclosed-text", "this text has no closing quote on its line",
                           habit && habit->description.ends_with("quote") ? habit->advice() : "");
        }
        take(1);
        return Kind::Text;
    }

    bool follows_print_block() const {
        const std::size_t n = tokens_.size();
        return n >= 3 && tokens_[n - 3].is("print") && tokens_[n - 2].is(".") &&
               tokens_[n - 1].is("blk");
    }

    Kind scan_raw_block() {
        const char* start = take(1).data();
        bool has_more_holes = true;
        for (int depth = 1; !rest_.empty();) {
            if (has_more_holes && at("{{")) {
                const std::size_t end = rest_.find("}}");
                has_more_holes = end != std::string_view::npos;
                take(has_more_holes ? end + 2 : 0);
                continue;
            }
            const char c = take(1)[0];
            depth += c == '{' ? 1 : c == '}' ? -1 : 0;
            if (depth == 0)
                return Kind::RawBlock;
        }
        return invalid(start, "unclosed-text", "this `print.blk` has no closing `}`");
    }

    Kind refuse(const Habit& habit) {
        // What follows is usually prose or text, which would only add noise.
        const bool is_operator = habit.spelling == "&&" || habit.spelling == "||";
        return invalid(start_of(is_operator ? take(2) : take_line()), "bad-character",
                       "unexpected " + std::string(habit.description), std::string(habit.hint));
    }

    Kind scan_symbol() {
        for (const Habit& habit : habits)
            if (at(habit.spelling))
                return refuse(habit);
        for (const std::string_view symbol : symbols) {
            if (at(symbol)) {
                take(symbol.size());
                return Kind::Symbol;
            }
        }
        const std::string_view character = rest_.substr(0, character_size());
        if (const auto habit = llvm::isASCII(character) ? std::nullopt : find_lookalike(character))
            return refuse(*habit);
        return invalid(start_of(take(character.size())), "bad-character",
                       "unexpected character `" + std::string(character) + "`");
    }

    std::string_view rest_;
    ir::Diagnostics* diagnostics_;
    std::vector<Token> tokens_;
};

} // namespace

std::vector<Token> lex(std::string_view source, ir::Diagnostics* diagnostics) {
    return Lexer(source, diagnostics).run();
}

} // namespace kiln::frontend
