// Text, and the holes in what is printed.
#include "frontend/syntax/grammar.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

namespace kiln::frontend {
namespace {

constexpr int max_decimals = 100;

// spec = "f" | "d" | "e" | "." digits [ "f" | "e" ], and Koru's ( "d" | "f" | "e" ) ":." digits
rt::Format parse_spec(const TokenStream& in, llvm::StringRef whole) {
    using Style = rt::Format::Style;
    rt::Format format;
    llvm::StringRef spec = whole;
    if (spec.consume_front("e"))
        format.style = Style::Scientific;
    const bool has_letter =
        format.style == Style::Scientific || spec.consume_front("f") || spec.consume_front("d");
    if (spec.consume_front(has_letter ? ":." : ".")) {
        unsigned decimals = 0;
        if (spec.consumeInteger(10, decimals) || decimals > max_decimals)
            in.fail(location_of(whole), "bad-format",
                    "a format takes 0 to " + std::to_string(max_decimals) + " decimals");
        format.decimals = static_cast<int>(decimals);
        const bool scientific = format.style == Style::Scientific || spec.consume_front("e");
        format.style = scientific ? Style::Scientific : Style::Fixed;
        spec.consume_front("f");
    }
    if (!spec.empty() || whole.empty())
        in.fail(location_of(whole), "bad-format", "`" + whole.str() + "` is not a format",
                "formats are `f`, `d`, `e`, `.9f` and `.9e`");
    return format;
}

// hole = "{{" expression [ ":" spec ] "}}"
ast::Print::Hole parse_hole(const TokenStream& in, std::string_view inside) {
    std::size_t colon = 0;
    for (int depth = 0; colon < inside.size() && (inside[colon] != ':' || depth > 0); ++colon) {
        depth += llvm::StringRef("([{").contains(inside[colon]) ? 1 : 0;
        depth -= llvm::StringRef(")]}").contains(inside[colon]) ? 1 : 0;
    }
    TokenStream tokens(inside.substr(0, colon), in.diagnostics());
    ast::Print::Hole hole{parse_expression(tokens), {}};
    if (!tokens.at_end())
        tokens.fail_expecting("`}}` or a format");
    if (colon < inside.size())
        hole.format = parse_spec(in, llvm::StringRef(inside).substr(colon + 1).trim());
    return hole;
}

void append(const TokenStream& in, ast::Print& print, std::string_view text, bool has_escapes) {
    while (true) {
        std::size_t open = 0;
        while (open < text.size() && !text.substr(open).starts_with("{{"))
            open += has_escapes && text[open] == '\\' ? 2 : 1;
        const std::string_view plain = text.substr(0, open);
        print.text.back() += has_escapes ? unescape(in, plain) : std::string(plain);
        if (open >= text.size())
            return;
        // In `{{{ x }}}` the outer braces are text.
        if (text.substr(open).starts_with("{{{")) {
            print.text.back() += '{';
            text.remove_prefix(open + 1);
            continue;
        }
        const std::size_t close = text.find("}}", open);
        if (close == std::string_view::npos)
            in.fail(location_of(text.substr(open)), "unclosed-hole",
                    "this `{{` has no `}}` on its line");
        print.holes.push_back(parse_hole(in, text.substr(open + 2, close - open - 2)));
        print.text.emplace_back();
        text.remove_prefix(close + 2);
    }
}

void append_block(const TokenStream& in, ast::Print& print, llvm::StringRef block) {
    const auto is_blank = [](llvm::StringRef line) { return line.trim().empty(); };
    llvm::SmallVector<llvm::StringRef> lines;
    block.rtrim(" \t").split(lines, block.contains('\n') ? '\n' : '\r');
    // What shares a line with the opening brace has no indent to compare.
    const llvm::StringRef first = lines.front().ltrim();
    lines.erase(lines.begin());
    if (!lines.empty() && is_blank(lines.back()))
        lines.pop_back();

    std::size_t indent = llvm::StringRef::npos;
    for (const llvm::StringRef line : lines)
        if (!is_blank(line))
            indent = std::min(indent, line.find_first_not_of(" \t"));
    for (llvm::StringRef& line : lines)
        line = line.substr(indent);
    if (!first.empty() || lines.empty())
        lines.insert(lines.begin(), first);
    for (const llvm::StringRef line : lines) {
        append(in, print, line.rtrim('\r'), false);
        print.text.back() += '\n';
    }
}

} // namespace

std::string unescape(const TokenStream& in, std::string_view text) {
    constexpr std::string_view written = "ntr\\\"'{}";
    constexpr std::string_view meant = "\n\t\r\\\"'{}";
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] != '\\') {
            result += text[i];
            continue;
        }
        const std::size_t escape = written.find(text[++i]);
        if (escape == std::string_view::npos)
            in.fail(location_of(text.substr(i - 1)), "bad-escape", "this is not an escape",
                    R"(the escapes are \n \t \r \\ \" \{ and \})");
        result += meant[escape];
    }
    return result;
}

// print = "print" [ ".ln" ] "(" [ text ] ")" | "print.blk" "{" lines "}"
ast::Print parse_print(TokenStream& in) {
    ast::Print print{{""}, {}};
    in.take();
    const bool has_suffix = in.accept(".");
    if (has_suffix && in.accept("blk")) {
        if (in.peek().kind != Token::Kind::RawBlock)
            in.fail_expecting("`{`");
        append_block(in, print, in.take().text);
        return print;
    }
    if (has_suffix && !in.accept("ln"))
        in.fail_expecting("`ln` or `blk`");
    in.expect("(");
    const std::string hint = R"(values go in holes: `print.ln("x = {{ x }}")`)";
    if (in.peek().kind == Token::Kind::Text)
        append(in, print, in.take().text, true);
    else if (!in.at(")"))
        in.fail_expecting("text", hint);
    in.expect(")", hint);
    print.text.back() += has_suffix ? "\n" : "";
    return print;
}

} // namespace kiln::frontend
