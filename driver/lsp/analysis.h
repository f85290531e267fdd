// The documents that the editor has open, and a run of the front end over one of them.
#pragma once

#include "frontend/lower.h"

#include <llvm/Support/LSP/Protocol.h>

namespace kiln::driver::lsp {

struct Document {
    llvm::lsp::URIForFile uri;
    std::int64_t version = 0;
    std::string text;
    bool is_stale = true;                       // its diagnostics are yet to be published
    std::vector<std::string> dependencies = {}; // as of those that were

    std::string path() const { return uri.file().str(); }
};

struct Workspace {
    frontend::HeaderOptions options;
    std::map<llvm::lsp::URIForFile, Document> documents;
};

/// Imports are read from the workspace where they are open, and otherwise from the disk.
class Analysis {
public:
    enum class Purpose : std::uint8_t {
        Errors, // just those of `kiln check`
        Survey, // goes on after a syntax error, and closes the blocks that are still open
    };

    /// `text` stands in for the document's.
    Analysis(const Workspace& workspace, const Document& document, std::string text,
             Purpose purpose);
    Analysis(const Analysis&) = delete;
    Analysis& operator=(const Analysis&) = delete;

    /// What locations point into. It is empty if the text was refused as a whole.
    llvm::StringRef text() const { return file().text; }
    const frontend::SourceFile& file() const { return sources.files.front(); }

    ir::Diagnostics diagnostics;
    frontend::Sources sources;
    frontend::Survey survey;
    ir::Module module; // meaningful only without errors

private:
    std::string text_;
};

/// The protocol's Location of a range in that file. Null if its path makes no URI.
llvm::json::Value location_in(const std::string& path, llvm::lsp::Range range = {});

} // namespace kiln::driver::lsp
