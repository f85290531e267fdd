#include "ir/diagnostics.h"

#include <llvm/Support/Path.h>

#include <algorithm>

namespace kiln::ir {
namespace {

constexpr std::size_t max_errors = 50;
constexpr std::size_t max_shown_line = 10'000;

bool starts_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U;
}

/// Keeps tabs, so that the caret lines up however wide they are shown.
std::string indent_to(std::string_view line, int column) {
    std::string indent;
    for (const char byte : line)
        if (starts_character(byte) && std::ssize(indent) + 1 < column)
            indent += byte == '\t' ? '\t' : ' ';
    return indent;
}

} // namespace

std::string Diagnostic::render() const {
    std::string text = file;
    if (line > 0)
        text += ":" + std::to_string(line) + ":" + std::to_string(column);
    text += ": error: " + message + "\n";
    if (!source_line.empty())
        text += source_line + "\n" + indent_to(source_line, column) + "^\n";
    if (!hint.empty())
        text += "hint: " + hint + "\n";
    return text;
}

llvm::StringRef Diagnostics::add_file(std::unique_ptr<llvm::MemoryBuffer> file) {
    const llvm::StringRef text = file->getBuffer();
    sources_.AddNewSourceBuffer(std::move(file), {});
    return text;
}

void Diagnostics::error(Location location, std::string name, std::string message,
                        std::string hint) {
    if (errors_.size() >= max_errors)
        return;
    const llvm::SMDiagnostic found = sources_.GetMessage(location, llvm::SourceMgr::DK_Error, "");
    llvm::StringRef line = found.getLineContents();
    llvm::StringRef before = line.take_front(found.getColumnNo());
    if (line.consume_front("\xEF\xBB\xBF"))
        before = before.substr(3);
    error({.name = std::move(name),
           .file = found.getFilename().str(),
           .line = found.getLineNo(),
           .column = 1 + static_cast<int>(std::ranges::count_if(before, starts_character)),
           .message = std::move(message),
           .hint = std::move(hint),
           .source_line = line.size() <= max_shown_line ? line.str() : ""});
}

void Diagnostics::error(Diagnostic diagnostic) {
    const bool repeated = std::ranges::any_of(errors_, [&](const Diagnostic& other) {
        return other.file == diagnostic.file && other.line == diagnostic.line &&
               other.column == diagnostic.column;
    });
    if (!repeated && errors_.size() < max_errors)
        errors_.push_back(std::move(diagnostic));
}

std::vector<Diagnostic> Diagnostics::errors() const {
    std::vector<Diagnostic> sorted = errors_;
    std::ranges::sort(sorted, {}, [](const Diagnostic& error) {
        return std::tie(error.file, error.line, error.column);
    });
    return sorted;
}

int Diagnostics::line_of(Location location) const {
    return static_cast<int>(sources_.FindLineNumber(location));
}

std::string Diagnostics::place_of(Location location) const {
    const auto* file = sources_.getMemoryBuffer(sources_.FindBufferContainingLoc(location));
    return llvm::sys::path::filename(file->getBufferIdentifier()).str() + ":" +
           std::to_string(line_of(location));
}

} // namespace kiln::ir
