// The rules of the grammar that the parser's files share. Each is spelled out at its definition.
#pragma once

#include "frontend/syntax/token_stream.h"

namespace kiln::frontend {

ast::Expr make_expression(const TokenStream& in, ast::Expression::Kind kind,
                          std::vector<ast::Expr> operands, ir::Location location);

ast::Expr parse_expression(TokenStream& in);
/// Null unless the comment, without its slashes, reads as an expression.
ast::Expr parse_comment(std::string_view text);
ast::Expr parse_postfix(TokenStream& in);
ast::Expr parse_record_literal(TokenStream& in);
ast::Type parse_type(TokenStream& in);
ast::Range parse_range(TokenStream& in);

/// `slots` is given where they may be declared.
ast::Block parse_block(TokenStream& in, std::vector<ast::Slot>* slots = nullptr);
ast::Block parse_block_or_statement(TokenStream& in);
void parse_statement(TokenStream& in, ast::Block& block);

ast::Flow parse_flow(TokenStream& in);
ast::Print parse_print(TokenStream& in);

/// Whether the `|` here starts a branch of a flow, such as `| kernel k |>`.
bool at_flow_branch(const TokenStream& in);

/// Skips Koru's `std/kernel:` or `std/io:`.
void skip_module_prefix(TokenStream& in);

/// The characters that the inside of a quoted text stands for.
std::string unescape(const TokenStream& in, std::string_view text);

} // namespace kiln::frontend
