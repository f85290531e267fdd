// Files, and the declarations at their top level.
#include "frontend/syntax/parser.h"

#include "frontend/format/words.h"
#include "frontend/syntax/grammar.h"

#include <llvm/ADT/StringExtras.h>

namespace kiln::frontend {
namespace {

// import = "import" ( text | "std/kernel" | "std/io" | "std/random" )
void parse_import(TokenStream& in, ast::File& file) {
    const ir::Location location = in.location();
    if (in.peek().kind == Token::Kind::Text) {
        file.imports.push_back({unescape(in, in.take().text), location});
        return;
    }
    if (!in.accept("std"))
        in.fail_expecting("a file name in quotes");
    in.expect("/");
    const ast::Name library = in.expect_field();
    if (library.text == "random")
        file.random_import = location;
    else if (library.text != "kernel" && library.text != "io")
        in.fail(location, "unknown-import", "there is no library `std/" + library.text + "`");
}

// shape = "shape" "(" name ")" "{" { name ":" type "," } "}"
ast::Shape parse_shape(TokenStream& in) {
    ast::Shape shape;
    in.take();
    in.expect("(", "write `shape(Name) { x: f64 }`");
    shape.name = in.expect_name("the name of the shape");
    in.expect(")");
    in.expect("{");
    in.comma_list("}", [&] {
        const ast::Name name = in.expect_field();
        in.expect(":", "each field needs a type, as in `x: f64, y: f64`");
        shape.fields.push_back({name, parse_type(in), false});
    });
    return shape;
}

// type variable = name ":" name { "|" name }
ast::TypeVariable parse_type_variable(TokenStream& in) {
    ast::TypeVariable variable{in.expect_name("the name of a type variable"), {}};
    in.expect(":", "list its types: `<T: f32 | f64>`");
    do {
        variable.choices.push_back(in.expect_name("a type"));
    } while (in.accept("|"));
    in.type_variables.push_back(variable.name.text);
    return variable;
}

// parameter = name ":" [ "mut" | "fixed" ] type
ast::Port parse_parameter(TokenStream& in) {
    ast::Port port;
    port.name = in.expect_name("the name of a parameter");
    in.expect(":", "a parameter needs a type, as in `x: f64[n]`");
    port.is_mut = in.accept("mut");
    port.is_fixed = !port.is_mut && in.accept("fixed");
    port.type = parse_type(in);
    return port;
}

// results = type | "(" { [ name ":" ] type "," } ")"
std::vector<ast::Port> parse_results(TokenStream& in) {
    std::vector<ast::Port> results;
    const auto parse_result = [&] {
        ast::Name name{"", in.location()};
        if (in.peek(1).is(":")) {
            name = in.expect_field();
            in.take();
        }
        results.push_back({name, parse_type(in), false});
    };
    if (in.accept("("))
        in.comma_list(")", parse_result);
    else
        parse_result();
    return results;
}

std::string doc_text(llvm::StringRef comment) {
    std::vector<llvm::StringRef> lines;
    for (const llvm::StringRef line : llvm::split(comment, '\n'))
        lines.push_back(line.trim().ltrim('/').trim());
    return llvm::join(lines, "\n");
}

// function = ( "fn" | [ "fastmath" ] "kernel" ) name [ "<" { type variable "," } ">" ]
//            "(" { parameter "," } ")" [ "->" results ] block
ast::Function parse_function(TokenStream& in) {
    ast::Function function;
    const Token& first = in.peek();
    function.doc = doc_text(first.comment_above);
    function.fastmath = in.accept("fastmath");
    if (function.fastmath && !in.at("kernel"))
        in.fail_expecting("`kernel`", "a fn is fastmath wherever a fastmath kernel calls it");
    function.is_kernel = in.take().is("kernel");
    function.name = in.expect_name("a name");
    if (in.accept("<"))
        in.comma_list(">", [&] { function.type_variables.push_back(parse_type_variable(in)); });
    in.expect("(");
    in.comma_list(")", [&] { function.parameters.push_back(parse_parameter(in)); });
    if (in.accept("->"))
        function.results = parse_results(in);
    function.header = format::on_one_line({&first, &in.peek()});
    function.body = parse_block(in);
    function.end = in.previous().location();
    return function;
}

// file = { import | shape | function | statement }
void parse_top_level(TokenStream& in, ast::File& file) {
    in.type_variables.clear();
    skip_module_prefix(in);
    if (in.accept("import"))
        parse_import(in, file);
    else if (in.at("shape") && (in.peek(1).is("(") || in.at_name(1)))
        file.shapes.push_back(parse_shape(in));
    else if (in.at("fn") || in.at("fastmath") || (in.at("kernel") && !in.peek(1).is("=")))
        file.functions.push_back(parse_function(in));
    else if (!in.accept(";"))
        parse_statement(in, file.statements);
}

ast::File parse_file(TokenStream& in) {
    ast::File file;
    file.start = in.location();
    while (!in.at_end())
        in.recovering([&] { parse_top_level(in, file); });
    return file;
}

} // namespace

ast::File parse(std::string_view source, ir::Diagnostics& diagnostics) {
    TokenStream in(source, &diagnostics);
    return parse_file(in);
}

std::vector<Token> parse_to_tokens(std::string_view source, ir::Diagnostics& diagnostics) {
    TokenStream in(source, &diagnostics);
    parse_file(in);
    return in.tokens();
}

} // namespace kiln::frontend
