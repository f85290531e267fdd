#include "driver/lsp/analysis.h"

#include "frontend/syntax/lexer.h"

#include <llvm/Support/FileSystem.h>

#include <filesystem>

namespace kiln::driver::lsp {
namespace {

/// The parser drops a function that never ends.
std::string missing_braces(const std::string& text) {
    std::size_t open = 0;
    for (const frontend::Token& token : frontend::lex(text, nullptr))
        open = token.is("{") ? open + 1 : token.is("}") && open > 0 ? open - 1 : open;
    return "\n" + std::string(open, '}');
}

} // namespace

Analysis::Analysis(const Workspace& workspace, const Document& document, std::string text,
                   Purpose purpose)
    : text_(std::move(text)) {
    const bool surveys = purpose == Purpose::Survey;
    if (surveys)
        text_ += missing_braces(text_);
    const auto unsaved = [&](const std::string& path) -> const std::string* {
        if (path == document.path())
            return &text_;
        for (const auto& [uri, other] : workspace.documents)
            if (llvm::sys::fs::equivalent(uri.file(), path))
                return &other.text;
        return nullptr;
    };
    sources = frontend::load_sources(document.path(), workspace.options, diagnostics, unsaved);
    if (surveys || !diagnostics.failed())
        module = frontend::lower(sources, diagnostics, surveys ? &survey : nullptr);
}

llvm::json::Value location_in(const std::string& path, llvm::lsp::Range range) {
    const auto uri = llvm::expectedToOptional(llvm::lsp::URIForFile::fromFile(
        std::filesystem::absolute(path).lexically_normal().string()));
    if (!uri)
        return nullptr;
    // As JSON, a URIForFile only points at its text.
    return llvm::json::Object{{"uri", uri->uri().str()}, {"range", range}};
}

} // namespace kiln::driver::lsp
