// Source files, places in them, and the errors found there.
#pragma once

#include <llvm/Support/SourceMgr.h>

#include <string>
#include <vector>

namespace kiln::ir {

using Location = llvm::SMLoc;

struct Diagnostic {
    std::string name; // stable, such as "unknown-name"
    std::string file;
    int line = 0;   // from 1; 0 for an error about the whole file
    int column = 0; // from 1, in characters
    std::string message;
    std::string hint;
    std::string source_line;

    /// `file:line:col: error: message`, then the line, a caret and the hint.
    std::string render() const;
};

class Diagnostics {
public:
    /// Keeps the text alive, and returns it.
    llvm::StringRef add_file(std::unique_ptr<llvm::MemoryBuffer> file);

    /// Keeps the first error at each place, since a body is checked once per call and instance.
    void error(Location location, std::string name, std::string message, std::string hint = "");
    void error(Diagnostic diagnostic);

    bool failed() const { return !errors_.empty(); }

    /// By file, then by place.
    std::vector<Diagnostic> errors() const;

    int line_of(Location location) const;

    /// Such as "arrays.k:4". It has no folder, so output is the same wherever it is built.
    std::string place_of(Location location) const;

private:
    llvm::SourceMgr sources_;
    std::vector<Diagnostic> errors_;
};

} // namespace kiln::ir
