// The parser's place in the tokens, and how it reports and recovers from errors.
#pragma once

#include "frontend/syntax/ast.h"
#include "frontend/syntax/lexer.h"

namespace kiln::frontend {

/// Thrown once the error is reported.
struct SyntaxError : std::exception {};

class TokenStream {
public:
    /// Those of the function being parsed, which tell the slot `s[T]` from an element.
    std::vector<std::string> type_variables;
    /// The element of the flow being parsed. In a body over pairs, `k.other` is one name.
    std::string flow_element;
    bool in_pairs = false;

    /// Without `diagnostics`, errors are thrown but not reported.
    TokenStream(std::string_view source, ir::Diagnostics* diagnostics)
        : tokens_(lex(source, diagnostics)), diagnostics_(diagnostics) {}

    const Token& peek(std::size_t ahead = 0) const {
        return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
    }
    const Token& previous() const { return tokens_[position_ - 1]; }
    const Token& take();
    /// The next token, for the parser to note what it is.
    Token& upcoming() { return tokens_[position_]; }
    const std::vector<Token>& tokens() const { return tokens_; }
    bool at(std::string_view spelling) const { return peek().is(spelling); }
    bool at_end() const { return peek().kind == Token::Kind::End; }
    bool at_name(std::size_t ahead = 0) const;
    ir::Location location() const { return peek().location(); }
    ir::Diagnostics* diagnostics() const { return diagnostics_; }

    bool accept(std::string_view spelling);
    void expect(std::string_view spelling, std::string hint = "");
    /// A name that is not reserved.
    ast::Name expect_name(std::string_view what);
    /// Any name: nothing is reserved where a field is named.
    ast::Name expect_field();

    /// Parses `item, item,` up to and including `close`.
    void comma_list(std::string_view close, llvm::function_ref<void()> item);

    [[noreturn]] void fail(ir::Location at, std::string name, std::string message,
                           std::string hint = "") const;
    [[noreturn]] void fail_expecting(std::string_view what, std::string hint = "") const;

    /// Runs `parse`; if that fails, skips to where the next statement probably starts.
    void recovering(llvm::function_ref<void()> parse);

    /// Runs `parse` one level of nesting deeper.
    template <class Parse>
    auto nested(Parse parse) {
        enter();
        auto result = parse();
        --nesting_;
        return result;
    }

private:
    void enter();
    void skip_statement(std::size_t start);

    std::vector<Token> tokens_;
    std::size_t position_ = 0;
    int nesting_ = 0;
    ir::Diagnostics* diagnostics_;
};

} // namespace kiln::frontend
