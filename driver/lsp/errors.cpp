// Kiln's diagnostics as the protocol's.
#include "driver/lsp/features.h"
#include "driver/lsp/positions.h"

#include <llvm/Support/Path.h>

#include <algorithm>
#include <set>

namespace kiln::driver::lsp {
namespace {

using frontend::SourceFile;

/// The token that starts there, or else nothing at that place.
llvm::lsp::Range blamed_range(llvm::StringRef text, const char* place) {
    const llvm::StringRef token = token_at(text, place).token.written();
    return range_of(text, token.begin() == place ? token : llvm::StringRef(place, 0));
}

bool reads_file(const SourceFile& file, const std::string& path,
                std::set<const SourceFile*>& seen) {
    return seen.insert(&file).second &&
           (file.path == path || std::ranges::contains(file.header.dependencies, path) ||
            std::ranges::any_of(file.imported, [&](const auto& entry) {
                return reads_file(*entry.second, path, seen);
            }));
}

/// The import of `file` that leads to `path`, or else its start.
const char* import_of(const SourceFile& file, const std::string& path) {
    std::set<const SourceFile*> seen;
    for (const frontend::ast::Name& import : file.syntax.imports)
        if (const auto found = file.imported.find(import.text);
            found != file.imported.end() && reads_file(*found->second, path, seen))
            return import.location.getPointer() - 1; // at its quote
    return file.text.begin();
}

/// Of a header only the line is known, since its text is not kept.
llvm::lsp::Range range_in_import(const Analysis& analysis, const ir::Diagnostic& error) {
    const auto file = std::ranges::find(analysis.sources.files, error.file, &SourceFile::path);
    if (file == analysis.sources.files.end() || file->text.empty())
        return llvm::lsp::Position(std::max(error.line - 1, 0), 0);
    return blamed_range(file->text, place_of(file->text, error));
}

/// Clang may quote a header in another encoding.
std::string as_utf8(const std::string& text) {
    return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

llvm::json::Object to_diagnostic(const Analysis& analysis, const ir::Diagnostic& error) {
    const llvm::StringRef text = analysis.text();
    const bool is_own = error.file == analysis.file().path;
    const std::string message = error.message + (error.hint.empty() ? "" : "\nhint: " + error.hint);
    const std::string whose = "in " + llvm::sys::path::filename(error.file).str() +
                              (error.line > 0 ? ":" + std::to_string(error.line) : "") + ": ";
    llvm::json::Object diagnostic{
        {"range", blamed_range(text, is_own ? place_of(text, error)
                                            : import_of(analysis.file(), error.file))},
        {"severity", static_cast<int>(llvm::lsp::DiagnosticSeverity::Error)},
        {"source", "kiln"},
        {"code", error.name},
        {"message", as_utf8(is_own ? message : whose + message)}};
    if (!is_own)
        diagnostic["relatedInformation"] = llvm::json::Array{llvm::json::Object{
            {"location", location_in(error.file, range_in_import(analysis, error))},
            {"message", as_utf8(message)}}};
    return diagnostic;
}

} // namespace

llvm::json::Array diagnostics_of(const Analysis& analysis) {
    llvm::json::Array diagnostics;
    for (const ir::Diagnostic& error : analysis.diagnostics.errors())
        diagnostics.push_back(to_diagnostic(analysis, error));
    return diagnostics;
}

} // namespace kiln::driver::lsp
