#include "frontend/uir/syntax.h"

#include "frontend/limits.h"
#include "frontend/saved_text.h"

#include <llvm/ADT/StringExtras.h>

namespace kiln::frontend::uir {
namespace {

using llvm::StringRef;

struct Malformed : std::exception {};

class LineParser {
public:
    LineParser(StringRef line, ir::Diagnostics& diagnostics)
        : rest_(line), diagnostics_(diagnostics) {}

    Instruction parse() {
        if (const auto habit = llvm::isASCII(rest_) ? std::nullopt : find_lookalike(rest_)) {
            diagnostics_.error(location_of(rest_.substr(rest_.find(habit->spelling))),
                               "bad-character", "unexpected " + std::string(habit->description),
                               std::string(habit->hint));
            throw Malformed();
        }
        Instruction instruction;
        if (!peek().starts_with("%") || peek().size() == 1)
            fail("a name such as `%x`");
        instruction.name = word("a name");
        if (!accept("="))
            fail("`=`");
        instruction.op = word("an op");
        while (!peek().empty()) {
            const StringRef start = rest_;
            const Term first = term();
            if (!first.list && accept("=")) {
                instruction.attributes.push_back({first.text, term()});
            } else if (instruction.attributes.empty()) {
                instruction.operands.push_back(first);
            } else {
                rest_ = start;
                fail("`key=value`");
            }
        }
        return instruction;
    }

private:
    /// A word or one of the symbols; empty at the end of the line.
    StringRef peek() const {
        const StringRef text = rest_.ltrim();
        return text.take_front(std::max<std::size_t>(text.find_first_of(" \t\f\v[]=,():"), 1));
    }

    StringRef take() {
        const StringRef token = peek();
        rest_ = rest_.ltrim().drop_front(token.size());
        return token;
    }

    bool accept(StringRef symbol) { return peek() == symbol && !take().empty(); }

    StringRef word(const std::string& what) {
        if (peek().empty() || StringRef("[]=,():").contains(peek()))
            fail(what);
        return take();
    }

    Term term() {
        if (peek() != "[")
            return {word("a name, a literal or a list"), std::nullopt};
        Term list{take(), std::vector<StringRef>()};
        while (!accept("]"))
            list.list->push_back(word("a literal or `]`"));
        return list;
    }

    [[noreturn]] void fail(const std::string& expected) const {
        const StringRef found = peek();
        diagnostics_.error(location_of(found), "syntax",
                           "expected " + expected + ", found " +
                               (found.empty() ? "the end of the line" : "`" + found.str() + "`"),
                           "a line is `%name = op operands key=value`, and a list is `[1 2 3]`");
        throw Malformed();
    }

    StringRef rest_;
    ir::Diagnostics& diagnostics_;
};

} // namespace

std::vector<Instruction> parse(StringRef source, ir::Diagnostics& diagnostics) {
    std::vector<Instruction> instructions;
    source.consume_front("\xEF\xBB\xBF");
    while (!source.empty()) {
        const StringRef line = source.take_front(source.find_first_of("\r\n"));
        source = source.substr(line.size() + 1);
        const StringRef code = line.split('#').first.rtrim();
        try {
            if (!code.empty())
                instructions.push_back(LineParser(code, diagnostics).parse());
        } catch (const Malformed&) {
            if (diagnostics.errors().size() >= enough_errors)
                break;
        }
    }
    return instructions;
}

} // namespace kiln::frontend::uir
