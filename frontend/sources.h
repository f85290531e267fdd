// Reads a file and its imports, and finds what each top-level name stands for.
#pragma once

#include "frontend/import/header.h"
#include "frontend/syntax/ast.h"

#include <deque>
#include <functional>
#include <map>

namespace kiln::frontend {

struct SourceFile;

struct Global {
    using Definition = std::variant<const ast::Function*, const ast::Shape*,
                                    const ast::Declaration*, const HostStruct*>;
    Definition definition;
    const SourceFile* file = nullptr; // whose names the definition sees
    ir::Location location;

    template <class T>
    const T* as() const {
        const auto* found = std::get_if<const T*>(&definition);
        return found != nullptr ? *found : nullptr;
    }
};

struct SourceFile {
    std::string path;
    llvm::StringRef text;                              // empty for a header
    std::map<std::string, const SourceFile*> imported; // by the name that `import` gives
    ast::File syntax;
    Header header;                         // instead of syntax, for an imported header
    std::map<std::string, Global> globals; // its own, and those of what it imports
};

struct Sources {
    std::string name;                   // the stem of the first file
    std::deque<SourceFile> files;       // the one that was asked for comes first
    std::unique_ptr<SourceFile> random; // std/random, if any of them imports it
    std::vector<std::string> dependencies;
};

/// Gives the text that an editor holds for a path, if it does.
using UnsavedText = std::function<const std::string*(const std::string& path)>;

/// The text, which `diagnostics` keeps alive; nothing once an error about the file is reported.
std::optional<llvm::StringRef> read_source(const std::string& path, ir::Diagnostics& diagnostics,
                                           const UnsavedText& unsaved = {});

Sources load_sources(const std::string& path, const HeaderOptions& options,
                     ir::Diagnostics& diagnostics, const UnsavedText& unsaved = {});

} // namespace kiln::frontend
