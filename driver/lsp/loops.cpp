// The part of `kiln explain` that concerns one place in the source.
#include "driver/explanation.h"
#include "driver/lsp/features.h"
#include "driver/lsp/positions.h"
#include "driver/toolchain/target.h"
#include "passes/pipeline.h"

#include <llvm/ADT/StringExtras.h>

namespace kiln::driver::lsp {
namespace {

bool starts_in(const Explanation::Loop& loop, llvm::StringRef part) {
    return std::ranges::any_of(loop.origins, [&](const ir::Origin& origin) {
        return part.begin() <= origin.location.getPointer() &&
               origin.location.getPointer() < part.end();
    });
}

llvm::StringRef line_around(llvm::StringRef text, const char* place) {
    const std::size_t offset = place - text.begin();
    return text.slice(text.rfind('\n', offset) + 1, text.find('\n', offset));
}

/// From a `for` or a `step` to the brace that ends it; any other token as it is.
llvm::StringRef with_body(llvm::StringRef text, llvm::StringRef token) {
    if (token != "for" && token != "step")
        return token;
    int depth = 0;
    for (const frontend::Token& later : frontend::lex({token.begin(), text.end()}, nullptr)) {
        depth += later.is("{") ? 1 : later.is("}") ? -1 : 0;
        if (later.is("}") && depth <= 0)
            return std::string_view(token.begin(), frontend::start_of(later.text));
    }
    return token;
}

bool speaks_of_lines(llvm::StringRef note, int first, int last) {
    return llvm::any_of(llvm::drop_begin(llvm::split(note, " on line ")),
                        [&](llvm::StringRef rest) {
                            int line = 0;
                            return !rest.consumeInteger(10, line) && first <= line && line <= last;
                        });
}

/// Keeps the loops of this part of the text, or else of its line, and the notes on those lines.
void narrow_to(Explanation& explanation, const Analysis& analysis, llvm::StringRef part) {
    const auto is_elsewhere = [&](const Explanation::Loop& loop) { return !starts_in(loop, part); };
    if (std::ranges::all_of(explanation.loops, is_elsewhere))
        part = line_around(analysis.text(), part.begin());
    std::erase_if(explanation.loops, is_elsewhere);
    const auto line_of = [&](const char* place) {
        return analysis.diagnostics.line_of(ir::Location::getFromPointer(place));
    };
    std::erase_if(explanation.notes, [&](const std::string& note) {
        return !speaks_of_lines(note, line_of(part.begin()), line_of(part.end()));
    });
}

/// The kernel in whose text the place is; null in a fn or at the top level.
const frontend::ast::Function* kernel_around(const Analysis& analysis, const char* place) {
    for (const frontend::ast::Function& function : analysis.file().syntax.functions)
        if (function.is_kernel && function.name.location.getPointer() <= place &&
            place <= function.end.getPointer())
            return &function;
    return nullptr;
}

std::string as_markdown(const Explanation& explanation, const ir::Isa& isa) {
    std::string text = "In `" + explanation.name;
    if (!explanation.type_arguments.empty())
        text += "<" + llvm::join(explanation.type_arguments, ", ") + ">";
    text += "`, on " + std::string(isa.name) + ":\n```text\n";
    for (const Explanation::Loop& loop : explanation.loops)
        text += "loop: " + loop_text(loop, "");
    for (const std::string& note : explanation.notes)
        text += "note: " + note + "\n";
    return text + "```";
}

} // namespace

std::string loops_at(const Analysis& analysis, llvm::StringRef token) {
    if (analysis.diagnostics.failed())
        return "";
    const ir::Isa isa = host_isa();
    const frontend::ast::Function* around = kernel_around(analysis, token.begin());
    std::vector<std::string> paragraphs;
    for (const std::vector<ir::Function>& instances : analysis.module.kernels) {
        const ir::Function& kernel = instances.front();
        if (around != nullptr && kernel.location != around->name.location)
            continue;
        Explanation explanation =
            explain(passes::compile(kernel, usual_target(kernel, isa)), analysis.diagnostics, isa);
        if (around == nullptr || around->name.location.getPointer() != token.begin())
            narrow_to(explanation, analysis, with_body(analysis.text(), token));
        if (!explanation.loops.empty())
            paragraphs.push_back(as_markdown(explanation, isa));
    }
    return llvm::join(paragraphs, "\n\n");
}

} // namespace kiln::driver::lsp
