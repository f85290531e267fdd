// Hover and go to definition: what the token under the cursor stands for.
#include "driver/lsp/features.h"
#include "driver/lsp/positions.h"
#include "frontend/vocabulary.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace kiln::driver::lsp {
namespace {

using frontend::Global;
using frontend::Survey;

/// What is known of the token under the cursor. Any part may be missing.
struct Subject {
    TokenInContext at;
    const Survey::Mention* mention = nullptr;
    const Global* global = nullptr;

    Subject(const Analysis& analysis, std::size_t cursor)
        : at(token_at(analysis.text(), analysis.text().substr(cursor).begin())) {
        const bool is_member = at.previous.is(".");
        mention = mention_of(analysis, at.token);
        // To the parser, `k.other` is one name.
        if (mention == nullptr && is_member && at.token.is("other"))
            mention = mention_of(
                analysis,
                token_at(analysis.text(), frontend::start_of(at.previous.text) - 1).token);
        const auto found = analysis.file().globals.find(name());
        const bool is_local = mention != nullptr && mention->definition.isValid();
        if (at.token.kind == frontend::Token::Kind::Name && !is_member && !is_local &&
            found != analysis.file().globals.end())
            global = &found->second;
    }

    std::string name() const { return std::string(at.token.text); }

    static const Survey::Mention* mention_of(const Analysis& analysis,
                                             const frontend::Token& token) {
        const auto found = analysis.survey.mentions.find(frontend::start_of(token.text));
        return found != analysis.survey.mentions.end() && !token.text.empty() ? &found->second
                                                                              : nullptr;
    }
};

std::string as_code(const std::string& text) {
    return "```kiln\n" + text + "\n```";
}

std::string record_text(const ir::Record& record) {
    std::vector<std::string> fields;
    for (const ir::Member& member : record.members)
        fields.push_back(member.name + ": " + name_of(member.element) +
                         (member.extents.empty()
                              ? ""
                              : ir::to_string(ir::Shape(std::from_range, member.extents))));
    return as_code("shape(" + record.name + ") { " + llvm::join(fields, ", ") + " }") + "\n\n" +
           std::to_string(record.size) + " bytes as a struct" +
           (record.host_type.empty() ? "" : ", `" + record.host_type + "`");
}

/// The paragraphs about a function or a shape; none for anything else.
std::vector<std::string> declaration_text(const Analysis& analysis, const Subject& subject) {
    if (subject.global == nullptr) {
        const auto* help = subject.at.next.is("(") ? frontend::help_for(subject.name()) : nullptr;
        if (help == nullptr)
            return {};
        return {as_code(std::string(help->form)), std::string(help->summary)};
    }
    if (const auto* function = subject.global->as<frontend::ast::Function>())
        return {as_code(function->header), function->doc};
    if (const auto* host = subject.global->as<frontend::HostStruct>())
        return {host->record != nullptr ? record_text(*host->record) : host->obstacle};
    const auto shape = analysis.survey.shapes.find(subject.global->as<frontend::ast::Shape>());
    if (shape == analysis.survey.shapes.end() || shape->second == nullptr)
        return {};
    return {record_text(*shape->second)};
}

std::string types_text(const Subject& subject) {
    if (subject.mention == nullptr || subject.mention->types.empty())
        return "";
    const std::string types = llvm::join(subject.mention->types, " | ");
    if (subject.at.token.kind != frontend::Token::Kind::Name || subject.at.next.is("("))
        return "Gives `" + types + "`";
    return as_code(subject.name() + ": " + types);
}

llvm::json::Value location_of_name(const Analysis& analysis, ir::Location location) {
    const char* place = location.getPointer();
    for (const frontend::SourceFile& file : analysis.sources.files)
        if (file.text.begin() <= place && place < file.text.end())
            return location_in(file.path,
                               range_of(file.text, token_at(file.text, place).token.text));
    return nullptr;
}

/// Clang's tree is gone by now, so this looks for the struct's name in the imported header.
llvm::json::Value location_in_header(const frontend::SourceFile& header, const std::string& name) {
    const auto buffer = llvm::MemoryBuffer::getFile(header.path);
    const llvm::StringRef text = buffer ? (*buffer)->getBuffer() : "";
    llvm::SmallVector<llvm::StringRef> groups;
    const llvm::Regex declaration("(struct|class|using|})[[:space:]]+(" + name + ")[^[:alnum:]_]");
    return declaration.match(text, &groups) ? location_in(header.path, range_of(text, groups[2]))
                                            : location_in(header.path);
}

} // namespace

llvm::json::Value hover(const Workspace& workspace, const Document& document, std::size_t cursor) {
    const Analysis analysis(workspace, document, document.text, Analysis::Purpose::Survey);
    const Subject subject(analysis, cursor);
    if (subject.name().empty())
        return nullptr;
    std::vector<std::string> paragraphs = declaration_text(analysis, subject);
    paragraphs.push_back(types_text(subject));
    paragraphs.push_back(loops_at(analysis, subject.at.token.text));
    std::erase(paragraphs, "");
    if (paragraphs.empty())
        return nullptr;
    llvm::lsp::Hover answer(range_of(analysis.text(), subject.at.token.text));
    answer.contents.value = llvm::join(paragraphs, "\n\n");
    return answer;
}

llvm::json::Value definition(const Workspace& workspace, const Document& document,
                             std::size_t cursor) {
    const Analysis analysis(workspace, document, document.text, Analysis::Purpose::Survey);
    const Subject subject(analysis, cursor);
    const frontend::SourceFile& file = analysis.file();
    for (const frontend::ast::Name& import : file.syntax.imports)
        if (import.location == subject.at.token.location() && file.imported.contains(import.text))
            return location_in(file.imported.at(import.text)->path);
    if (subject.global != nullptr && subject.global->as<frontend::HostStruct>() != nullptr)
        return location_in_header(*subject.global->file, subject.name());
    if (subject.global != nullptr)
        return location_of_name(analysis, subject.global->location);
    return subject.mention != nullptr ? location_of_name(analysis, subject.mention->definition)
                                      : nullptr;
}

} // namespace kiln::driver::lsp
