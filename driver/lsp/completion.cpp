// Completion. A made-up name is written at the cursor, and lowering says what could stand for it.
#include "driver/lsp/features.h"
#include "driver/lsp/positions.h"
#include "frontend/syntax/parser.h"
#include "frontend/vocabulary.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

namespace kiln::driver::lsp {
namespace {

using ItemKind = llvm::lsp::CompletionItemKind;
using Candidates = std::vector<frontend::Survey::Candidate>;

bool is_name_byte(char byte) {
    return llvm::isAlnum(byte) || byte == '_' || !llvm::isASCII(byte);
}

/// The text on either side of the word that is being typed.
struct Blank {
    llvm::StringRef before;
    llvm::StringRef after;

    Blank(llvm::StringRef text, std::size_t cursor)
        : before(text.take_front(cursor)), after(text.substr(cursor).drop_while(is_name_byte)) {
        while (!before.empty() && is_name_byte(before.back()))
            before = before.drop_back();
    }

    bool follows_dot() const { return before.ends_with('.') && !before.ends_with(".."); }
    std::string filled() const {
        return before.str() + std::string(frontend::Survey::cursor) + after.str();
    }

    /// Such as `pts[i].` or `cholesky(a).`; empty unless the blank follows a dot.
    llvm::StringRef owner() const {
        std::size_t start = before.size();
        for (int depth = 0; follows_dot() && start > 0 && before[start - 1] != '\n'; --start) {
            const char byte = before[start - 1];
            depth += byte == ')' || byte == ']' ? 1 : byte == '(' || byte == '[' ? -1 : 0;
            const bool continues = is_name_byte(byte) || byte == '(' || byte == '[' ||
                                   (byte == '.' && !before.take_front(start).ends_with(".."));
            if (depth < 0 || (depth == 0 && !continues))
                break;
        }
        return before.substr(start);
    }

    /// Not in a comment, in text or after a decimal point.
    bool is_in_code() const {
        const std::string text = filled();
        return token_at(text, text.data() + before.size()).token.is(frontend::Survey::cursor);
    }

    /// With a statement of just the owner and the blank, in place of the one that is half typed.
    std::string isolated() const {
        const std::string text = filled();
        ir::Diagnostics ignored;
        ignored.add_file(llvm::MemoryBuffer::getMemBuffer(text));
        std::size_t start = 0;
        bool follows_arrow = false; // as the statement of a flow's exit does
        for (const frontend::Token& token : frontend::parse_to_tokens(text, ignored)) {
            const std::size_t offset = frontend::start_of(token.text) - text.data();
            if (offset <= before.size() && (token.starts_statement || follows_arrow))
                start = offset;
            follows_arrow = token.is("|>");
        }
        return text.substr(0, start) + "const _ = " + owner().str() +
               std::string(frontend::Survey::cursor) + ";" + after.str();
    }
};

class Completions {
public:
    /// The first of a name hides the later ones, and the list keeps this order.
    void add(llvm::StringRef name, ItemKind kind, llvm::StringRef detail = "",
             llvm::StringRef doc = "") {
        if (!names_.insert(name).second)
            return;
        llvm::lsp::CompletionItem& item = list_.items.emplace_back(
            name, kind, llvm::utohexstr(list_.items.size(), /*LowerCase=*/true, /*Width=*/6));
        item.detail = detail;
        if (!doc.empty())
            item.documentation = {llvm::lsp::MarkupKind::Markdown, doc.str()};
    }

    void add_each(llvm::StringRef names, ItemKind kind) {
        for (const llvm::StringRef name : llvm::split(names, ' '))
            add(name, kind);
    }

    void add_globals(const frontend::SourceFile& file) {
        for (const auto& [name, global] : file.globals) {
            if (const auto* function = global.as<frontend::ast::Function>())
                add(name, ItemKind::Function, function->header, function->doc);
            else
                add(name, global.as<frontend::ast::Declaration>() ? ItemKind::Constant
                                                                  : ItemKind::Struct);
        }
    }

    void add_language() {
        for (const frontend::BuiltinHelp& help : frontend::builtin_help())
            add(help.name(), ItemKind::Function, help.form, help.summary);
        add_each("pi inf nan true false None", ItemKind::Constant);
        add_each("bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64", ItemKind::Class);
        add_each(
            "and break by computed const else fastmath fixed fn for if import in init kernel mut "
            "or pairwise print reduce return scan self shape step var",
            ItemKind::Keyword);
    }

    llvm::json::Value to_json() const { return list_; }

private:
    llvm::lsp::CompletionList list_;
    llvm::StringSet<> names_;
};

} // namespace

llvm::json::Value completion(const Workspace& workspace, const Document& document,
                             std::size_t cursor) {
    const Blank blank(document.text, cursor);
    Completions completions;
    if (!blank.is_in_code())
        return completions.to_json();
    if (blank.owner() == "print.") {
        completions.add_each("ln blk", ItemKind::Keyword);
        return completions.to_json();
    }
    std::optional<Analysis> analysis;
    analysis.emplace(workspace, document, blank.filled(), Analysis::Purpose::Survey);
    if (!analysis->survey.candidates)
        analysis.emplace(workspace, document, blank.isolated(), Analysis::Purpose::Survey);
    for (const auto& [name, type] : analysis->survey.candidates.value_or(Candidates()))
        completions.add(name, blank.follows_dot() ? ItemKind::Field : ItemKind::Variable, type);
    if (!blank.follows_dot()) {
        completions.add_globals(analysis->file());
        completions.add_language();
    }
    return completions.to_json();
}

} // namespace kiln::driver::lsp
