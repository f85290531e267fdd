#include "frontend/syntax/token_stream.h"

#include "frontend/limits.h"
#include "frontend/syntax/habits.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

constexpr std::string_view reserved[] = {"and", "break",  "const", "else",   "false", "fn", "for",
                                         "if",  "import", "or",    "return", "true",  "var"};

std::string describe(const Token& token) {
    switch (token.kind) {
    case Token::Kind::End: return "the end";
    case Token::Kind::Text:
    case Token::Kind::RawBlock: return "text";
    default: return "`" + std::string(token.text) + "`";
    }
}

} // namespace

const Token& TokenStream::take() {
    const Token& token = peek();
    position_ += at_end() ? 0 : 1;
    return token;
}

bool TokenStream::at_name(std::size_t ahead) const {
    return peek(ahead).kind == Token::Kind::Name &&
           !std::ranges::contains(reserved, peek(ahead).text);
}

bool TokenStream::accept(std::string_view spelling) {
    if (!at(spelling))
        return false;
    take();
    return true;
}

void TokenStream::expect(std::string_view spelling, std::string hint) {
    if (!accept(spelling))
        fail_expecting("`" + std::string(spelling) + "`", std::move(hint));
}

ast::Name TokenStream::expect_name(std::string_view what) {
    if (!at_name())
        fail_expecting(what);
    return expect_field();
}

ast::Name TokenStream::expect_field() {
    if (peek().kind != Token::Kind::Name)
        fail_expecting("the name of a field");
    const Token& token = take();
    return {std::string(token.text), token.location()};
}

void TokenStream::comma_list(std::string_view close, llvm::function_ref<void()> item) {
    tokens_[position_ - 1].delimits_list = true;
    while (!accept(close)) {
        item();
        if (!accept(",") && !at(close))
            fail_expecting("`,` or `" + std::string(close) + "`");
    }
    tokens_[position_ - 1].delimits_list = true;
}

void TokenStream::fail(ir::Location at, std::string name, std::string message,
                       std::string hint) const {
    if (diagnostics_ == nullptr)
        throw SyntaxError();
    if (const auto advice = name == "syntax" ? advice_for(tokens_, position_, at) : std::nullopt) {
        message = advice->message.empty() ? message : advice->message;
        hint = advice->hint;
    }
    diagnostics_->error(at, std::move(name), std::move(message), std::move(hint));
    throw SyntaxError();
}

void TokenStream::fail_expecting(std::string_view what, std::string hint) const {
    if (peek().kind == Token::Kind::Invalid)
        throw SyntaxError();
    ir::Location at = location();
    if (position_ > 0 && !peek().starts_statement && (peek().starts_line || at_end())) {
        // What is missing belongs to the line before.
        const std::string_view last = previous().text;
        at = ir::Location::getFromPointer(last.data() + last.size());
        const std::string_view comment = previous().comment_after;
        if (comment.find_first_of(")]}") != std::string_view::npos)
            hint = "`//` starts a comment; for floor division write `div(a, b)`";
    }
    fail(at, "syntax", "expected " + std::string(what) + ", found " + describe(peek()),
         std::move(hint));
}

void TokenStream::enter() {
    // An expression is itself a level, around its brackets.
    if (nesting_++ > max_nesting)
        fail(location(), "too-deep",
             "this is nested more than " + std::to_string(max_nesting) + " levels deep");
}

void TokenStream::recovering(llvm::function_ref<void()> parse) {
    const std::size_t start = position_;
    const int nesting = nesting_;
    upcoming().starts_statement = true;
    try {
        parse();
    } catch (const SyntaxError&) {
        nesting_ = nesting;
        if (diagnostics_ != nullptr && diagnostics_->errors().size() >= enough_errors)
            position_ = tokens_.size() - 1;
        else
            skip_statement(start);
    }
}

// Only braces are counted, since an unclosed bracket is often the very error.
void TokenStream::skip_statement(std::size_t start) {
    const std::size_t error = position_;
    int depth = 0;
    for (position_ = start; !at_end(); ++position_) {
        const bool is_past = position_ >= error && position_ > start;
        const bool starts_statement =
            peek().starts_line && peek().kind == Token::Kind::Name && !at("else");
        if (is_past && depth <= 0 && (starts_statement || at("}")))
            return;
        depth += at("{") ? 1 : at("}") ? -1 : 0;
    }
}

} // namespace kiln::frontend
