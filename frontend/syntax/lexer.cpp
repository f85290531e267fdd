#include "frontend/syntax/lexer.h"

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

/// Spellings that people bring from elsewhere, or that editors substitute.
struct Habit {
    std::string_view spelling;
    std::string_view description;
    std::string_view hint;
};
constexpr Habit habits[] = {
    {"&&", "`&&`", "write `and`"},
    {"||", "`||`", "write `or`"},
    {"/*", "`/*`", "comments start with `//`"},
    {"?", "`?`", "write `if (c) a else b`, or `where(c, a, b)` to choose per element"},
    {"#include", "`#include`", "write `import \"file.h\"`"},
    {"#", "`#`", "comments start with `//`"},
    {"'", "single quote", "text goes between double quotes"},
    {"\u201C", "curly quote", "write a straight quote, `\"`"},
    {"\u201D", "curly quote", "write a straight quote, `\"`"},
    {"\u2018", "curly quote", "write a straight quote, `\"`"},
    {"\u2019", "curly quote", "write a straight quote, `\"`"},
    {"\u2212", "typographic minus", "write `-`"},
    {"\u2013", "dash", "write `-`"},
    {"\u00D7", "multiplication sign", "write `*`"},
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
        do {
            Token token = skip_space_and_comments();
            const char* start = start_of(rest_);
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

    Kind invalid(const char* at, std::string name, std::string message, std::string hint = "") {
        if (diagnostics_ != nullptr)
            diagnostics_->error(ir::Location::getFromPointer(at), std::move(name),
                                std::move(message), std::move(hint));
        return Kind::Invalid;
    }

    Token skip_space_and_comments() {
        Token next;
        next.starts_line = tokens_.empty();
        int line_breaks = 0;
        while (true) {
            const auto* space = std::ranges::find_if(
                spaces, [&](std::string_view s) { return rest_.starts_with(s); });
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
        if (peek() != '"')
            return invalid(start, "unclosed-text", "this text has no closing quote on its line");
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
        for (int depth = 1; !rest_.empty();) {
            if (const std::size_t end = rest_.starts_with("{{") ? rest_.find("}}") : 0;
                end != 0 && end != std::string_view::npos) {
                take(end + 2);
                continue;
            }
            const char c = take(1)[0];
            depth += c == '{' ? 1 : c == '}' ? -1 : 0;
            if (depth == 0)
                return Kind::RawBlock;
        }
        return invalid(start, "unclosed-text", "this `print.blk` has no closing `}`");
    }

    Kind scan_symbol() {
        const char* start = start_of(rest_);
        for (const Habit& habit : habits) {
            if (rest_.starts_with(habit.spelling)) {
                // What follows is usually prose or text, which would only add noise.
                take(habit.spelling == "&&" || habit.spelling == "||"
                         ? 2
                         : rest_.find_first_of("\r\n"));
                return invalid(start, "bad-character",
                               "unexpected " + std::string(habit.description),
                               std::string(habit.hint));
            }
        }
        for (const std::string_view symbol : symbols) {
            if (rest_.starts_with(symbol)) {
                take(symbol.size());
                return Kind::Symbol;
            }
        }
        return invalid(start, "bad-character",
                       "unexpected character `" + std::string(take(character_size())) + "`");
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
