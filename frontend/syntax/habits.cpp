#include "frontend/syntax/habits.h"

#include "frontend/syntax/ast_printer.h"
#include "frontend/vocabulary.h"

#include <llvm/Support/Regex.h>

namespace kiln::frontend {
namespace {

/// The pattern is matched against the tokens of the line, each followed by a space. `#` stands
/// before one that starts a statement, and then `'` before the one that the parser is stuck at.
/// The first pattern that matches is taken, and `\1` in its texts is its first group.
struct SyntaxHabit {
    const char* pattern;
    const char* message;
    const char* hint;
};

constexpr SyntaxHabit syntax_habits[] = {
    {R"(#(def|function|func|void) ')", R"(Kiln has no `\1`)",
     "write `kernel f(x: f64[n]) -> f64[n] { }`, or `fn` for one that is not exported"},
    {R"(#(class|struct) ')", R"(Kiln has no `\1`)", "write `shape(Pt) { x: f64, y: f64 }`"},
    {R"(#(let|auto|val) ')", R"(Kiln has no `\1`)",
     "write `const x = 1.0`, or `var` for one that changes"},
    {R"(#(from '|import '(numpy|math|scipy|jax|torch|numba) ))", "Kiln has no Python modules",
     R"(builtins such as `sin` need no import, and `import "file.k"` reads another file)"},
    {R"(#import 'random )", "", "write `import std/random`"},
    {R"(#import '([[:alnum:]_]+) )", "", R"(write `import "\1.k"`)"},
    {R"(#'@ )", "Kiln has no decorators", "leave it out: every `kernel` is compiled"},
    {R"(#'"" )", "", "comments start with `//`"},

    {R"(#(kernel|fn) [^{]*\) ': [[:alpha:]])", "", "a result follows an arrow: `-> f64`"},
    {R"(#(kernel|fn) [^{]*'= )", "a parameter cannot have a default",
     "pass it in each call, or make it a `const`"},
    {R"([(,] (mut|fixed) '([[:alnum:]_]+) )", "", R"(write `\2: \1 f64[n]`)"},
    {R"(([[:alnum:]_]+) : '[&*] )", "",
     R"(Kiln has no pointers: write `\1: f64[n]`, or `\1: mut f64[n]` to change it)"},
    {R"(: (np|numpy|torch) '\. |(:|->) '\[ )", "",
     "an array's type is written `f64[n]`, or `f64[...]` for any shape"},
    {R"(([fiu][0-9]+|bool) \[ ([^]]* )?(':|\] '\[) )", "", R"(name each extent, as in `\1[m, n]`)"},

    {R"(#while [^#]*#?')", "Kiln has no `while`",
     "write `for i in 0..limit { if (done) { break } }`"},
    {R"(#elif [^#]*#?')", "Kiln has no `elif`", "write `else if (c) { }`"},
    {R"(#continue #?')", "Kiln has no `continue`", "put the rest of the body in `if (!c) { }`"},
    {R"(#pass #?')", "Kiln has no `pass`", "leave the block empty: `{ }`"},
    {R"(#assert ')", "Kiln has no `assert`", R"(write `require(condition, "message")`)"},
    {R"(#for ([[:alnum:]_]+) in range \( [^#]*')", "Kiln has no `range`",
     R"(write `for \1 in 0..n { }`)"},
    {R"(#for [[:alnum:]_]+ in ([[:alnum:]_]+) '[{:] )", "",
     R"(`for` takes a range: write `for i in 0..\1.len { }`, and read `\1[i]`)"},
    {R"(\.\. '= )", "", "a range leaves out its end: write `0..n + 1`"},
    {R"(#for [^#]*'step )", "", "write `by`, as in `for i in 0..n by 2 { }`"},
    {R"(': $|: ' $)", "a block goes in braces", "write `{` for the `:`, and end it with `}`"},
    {R"([^{};] (#if '|'if )[^{]* else )", "the condition of an `if` comes first",
     "write `if (c) a else b`, or `where(c, a, b)` to choose per element"},
    {R"(if \( [^()]*'= )", "", "write `==` to compare"},
    {R"( not [^']*')", "Kiln has no `not`", "write `!c`"},
    {R"(lambda [^']*')", "Kiln has no `lambda`",
     "declare a `fn f(x: f64) -> f64 { }` at the top level"},
    {R"(\[ [^]]*'\.\. )", "", "a slice is written `x[1:3]`"},
    {R"(\[ [^]]*, [^]]*'; )", "", "a matrix is a list of rows: `[[1, 2], [3, 4]]`"},
    {R"((#as '|'as )([fiu][0-9]+|bool) )", "Kiln has no `as`", R"(a cast is written `\2(x)`)"},
    {R"( \( ([fiu][0-9]+) \) [#'][[:alpha:]])", "", R"(a cast is written `\1(x)`)"},
    {R"(\[ [^]]*'for )", "Kiln has no comprehensions",
     "work on the whole array, as in `2.0 * x`, or call a fn of scalars with it"},
    {R"(return \( [^()]*', )", "", "return several results without brackets: `return a, b`"},

    {R"(#([fiu][0-9]+|bool|int|float|double) '([[:alnum:]_]+) )", "",
     R"(write `var \2 = 1.0`, or with a type, `var \2: f64 = 1.0`)"},
    {R"(#([[:alnum:]_]+) ': )", "", R"(declare it: `const \1 = 1.0`, or `var \1: f64 = 1.0`)"},
    {R"(#(const|var) [^#=]*, [^#]*#', )", "several names take the results of one call",
     R"(give each value its own `\1`)"},
    {R"(#[[:alnum:]_]+ (\[ [^#=]*\] )?', [^#]*= )", "an assignment has one target",
     "assign one at a time, through a `const`; `const a, b = f(x)` names several results"},
    {R"('([-+]) \1 $|'\+ \+ )", "Kiln has no `++` or `--`", "write `i += 1` or `i -= 1`"},
    {R"('([%&|^@]|\*\*|<<|>>) = )", R"(Kiln has no `\1=`)", R"(write `a = a \1 b`)"},
    {R"(#[[:alnum:]_]+ '[-+*/@] )", "an expression is not a statement",
     "write `return` before it, or name it with `const`"},
    {R"( ([[:upper:]][[:alnum:]_]*) #?'\{ )", "",
     R"(a record takes its shape from a type: `const p: \1 = { x: 1.0 }`)"},
    {R"(\{ ([[:alnum:]_]+) '= )", "", R"(a field of a record is written `\1: 1.0`)"},

    {R"(#'\|> )", "", "ops follow a name for the element: `init(pts) | kernel k |> self { }`"},
    {R"(\| ('(self|pairwise|scan|step)|reduce '[{(]) )", "", "ops are joined with `|>`"},
    {R"(step \( ([^ ]+) '\) )", "", R"(`step` takes a range: `step(0..\1)`)"},
};

/// How far to look either way on a long line.
constexpr std::size_t max_habit_tokens = 64;

std::string marked_line(std::span<const Token> tokens, std::size_t stuck, ir::Location place) {
    std::size_t first = stuck;
    if (first > 0 && place.getPointer() < start_of(tokens[first].text))
        --first;
    std::size_t last = first;
    while (!tokens[first].starts_line && stuck - first < max_habit_tokens)
        --first;
    while (last + 2 < tokens.size() && !tokens[last + 1].starts_line &&
           last < stuck + max_habit_tokens)
        ++last;
    std::string line = " ";
    for (std::size_t i = first; i <= last; ++i) {
        const bool is_text = tokens[i].written() != tokens[i].text;
        line += tokens[i].starts_statement ? "#" : "";
        line += i == stuck ? "'" : "";
        line += is_text ? "\"\"" : tokens[i].text;
        line += ' ';
    }
    return stuck > last ? line + "' " : line;
}

/// What stands between the bracket that `in` is at and its partner, if that is short.
std::string arguments_as_written(const TokenStream& in) {
    int depth = 0;
    for (std::size_t i = 0; i < max_habit_tokens && !in.peek(i).starts_line; ++i) {
        depth += in.peek(i).is("(") ? 1 : in.peek(i).is(")") ? -1 : 0;
        if (depth == 0)
            return {start_of(in.peek(1).written()), start_of(in.peek(i).text)};
    }
    return "..";
}

} // namespace

std::optional<Advice> advice_for(std::span<const Token> tokens, std::size_t stuck,
                                 ir::Location place) {
    static const std::vector<llvm::Regex> patterns = [] {
        std::vector<llvm::Regex> compiled;
        for (const SyntaxHabit& habit : syntax_habits)
            compiled.emplace_back(habit.pattern);
        return compiled;
    }();
    const std::string line = marked_line(tokens, stuck, place);
    for (const auto& [pattern, habit] : llvm::zip_equal(patterns, syntax_habits))
        if (llvm::SmallVector<llvm::StringRef> groups; pattern.match(line, &groups))
            return Advice{pattern.sub(habit.message, groups[0]),
                          pattern.sub(habit.hint, groups[0])};
    return std::nullopt;
}

std::string method_hint(const TokenStream& in, const ast::Expression& owner,
                        const std::string& method) {
    if (method == "T" || method == "mT" || method == "H")
        return "write `" + to_text(owner) + "." + method + "`";
    if (std::string hint = foreign_function_hint(method); !hint.empty())
        return hint;
    const ast::Expression* root = root_of(owner);
    const bool is_module = root != nullptr && is_foreign_module(root->as<ast::Reference>()->name);
    if (is_module && help_for(method) == nullptr)
        return "there is no builtin `" + method + "` either; write it as a `fn`";
    std::string arguments = arguments_as_written(in);
    if (!is_module)
        arguments.insert(0, to_text(owner) + (arguments.empty() ? "" : ", "));
    return "write `" + method + "(" + arguments + ")`";
}

} // namespace kiln::frontend
