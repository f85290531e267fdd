#include "frontend/sources.h"

#include "frontend/limits.h"
#include "frontend/saved_text.h"
#include "frontend/syntax/parser.h"
#include "ir/scalar_type.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <algorithm>

namespace kiln::frontend {
namespace {

namespace fs = llvm::sys::fs;

constexpr std::string_view random_source =
#include "std_random.inc"
    ;

bool is_header(llvm::StringRef path) {
    constexpr std::string_view extensions[] = {".h", ".hh", ".hpp", ".hxx", ".cuh"};
    return std::ranges::contains(extensions, std::string_view(llvm::sys::path::extension(path)));
}

/// Stops soon after the limit, since a device or a pipe need have no end.
llvm::Expected<std::string> read_to_limit(const std::string& path) {
    llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(path);
    if (!file)
        return file.takeError();
    const llvm::scope_exit close([&] { std::ignore = fs::closeFile(*file); });
    std::string text;
    for (std::array<char, 1U << 14U> piece{}; text.size() <= max_source_bytes;) {
        llvm::Expected<std::size_t> size = fs::readNativeFile(*file, piece);
        if (!size)
            return size.takeError();
        if (*size == 0)
            break;
        text.append(piece.data(), *size);
    }
    return text;
}

/// Where a file is.
struct Place {
    std::string path;
    std::string spelling; // from the first file's folder or an include folder, for an #include
};

std::string under(llvm::StringRef folder, const std::string& name) {
    llvm::SmallString<256> path(llvm::sys::path::is_absolute(name) ? "" : folder);
    llvm::sys::path::append(path, name);
    return path.str().str();
}

class Loader {
public:
    Loader(Sources& sources, const HeaderOptions& options, ir::Diagnostics& diagnostics,
           const UnsavedText& unsaved)
        : sources_(sources), options_(options), diagnostics_(diagnostics), unsaved_(unsaved) {}

    SourceFile& load(const Place& place) {
        SourceFile& file = sources_.files.emplace_back();
        file.path = place.path;
        fs::UniqueID id;
        if (!fs::getUniqueID(place.path, id))
            loaded_[id] = &file;
        depend_on(place.path);
        importing_.push_back(&file);
        if (importing_.size() > 1 && is_header(place.path))
            load_header(file, place);
        else
            load_source(file, place);
        importing_.pop_back();
        return file;
    }

private:
    void depend_on(const std::string& path) {
        if (!std::ranges::contains(sources_.dependencies, path))
            sources_.dependencies.push_back(path);
    }

    void load_source(SourceFile& file, const Place& place) {
        const std::optional<llvm::StringRef> text = read_source(place.path, diagnostics_, unsaved_);
        if (!text)
            return;
        file.text = *text;
        file.syntax = parse(*text, diagnostics_);
        for (const ast::Name& import : file.syntax.imports)
            follow_import(file, place, import);
        if (file.syntax.random_import)
            import_random(file, *file.syntax.random_import);
        declare_own_names(file);
    }

    void import_random(SourceFile& file, ir::Location location) {
        if (sources_.random == nullptr) {
            auto text = llvm::MemoryBuffer::getMemBuffer(random_source, "std/random.k");
            sources_.random = std::make_unique<SourceFile>();
            sources_.random->syntax = parse(diagnostics_.add_file(std::move(text)), diagnostics_);
            declare_own_names(*sources_.random);
        }
        for (const auto& [name, global] : sources_.random->globals)
            if (!name.starts_with('_'))
                declare(file, {name, location}, global);
    }

    void load_header(SourceFile& file, const Place& place) {
        file.header = import_header(place.path, place.spelling, options_, diagnostics_);
        for (const std::string& dependency : file.header.dependencies)
            depend_on(dependency);
        for (const HostStruct& host : file.header.structs)
            file.globals.emplace(host.name, Global{&host, &file, {}});
    }

    /// Looks beside the importing file, then in the include folders.
    std::optional<Place> find(const Place& importer, const std::string& name) const {
        using llvm::sys::path::parent_path;
        std::vector<Place> places = {
            {under(parent_path(importer.path), name), under(parent_path(importer.spelling), name)}};
        for (const std::string& folder : options_.include_dirs)
            places.push_back({under(folder, name), name});
        for (const Place& place : places)
            if (fs::is_regular_file(place.path))
                return place;
        return std::nullopt;
    }

    void follow_import(SourceFile& file, const Place& importer, const ast::Name& import) {
        const std::optional<Place> place = find(importer, import.text);
        fs::UniqueID id;
        if (!place || fs::getUniqueID(place->path, id))
            return diagnostics_.error(import.location, "unknown-import",
                                      "cannot find `" + import.text + "`",
                                      "imports are looked for beside this file, then in each -I");
        const SourceFile* known = loaded_.contains(id) ? loaded_[id] : nullptr;
        if (std::ranges::contains(importing_, known))
            return diagnostics_.error(import.location, "import-cycle",
                                      "importing `" + import.text + "` here forms a cycle");
        if (std::ssize(importing_) > max_import_depth)
            return diagnostics_.error(import.location, "too-deep",
                                      "imports are nested more than " +
                                          std::to_string(max_import_depth) + " deep");
        const SourceFile& imported = known != nullptr ? *known : load(*place);
        file.imported[import.text] = &imported;
        for (const auto& [name, global] : imported.globals)
            declare(file, {name, import.location}, global);
    }

    void declare_own_names(SourceFile& file) {
        const auto own = [&](const ast::Name& name, Global::Definition definition) {
            if (ir::scalar_type_named(name.text))
                diagnostics_.error(name.location, "duplicate-name",
                                   "`" + name.text + "` is the name of a type");
            declare(file, name, {definition, &file, name.location});
        };
        for (const ast::Shape& shape : file.syntax.shapes)
            own(shape.name, &shape);
        for (const ast::Function& function : file.syntax.functions)
            own(function.name, &function);
        for (const ast::Statement& statement : file.syntax.statements)
            if (const auto* constant = statement.as<ast::Declaration>())
                if (!constant->is_var && constant->names.size() == 1)
                    own(constant->names[0], constant);
    }

    void declare(SourceFile& file, const ast::Name& name, const Global& global) {
        const auto [entry, is_new] = file.globals.emplace(name.text, global);
        Global& earlier = entry->second;
        if (is_new || earlier.definition == global.definition)
            return;
        // A header brings every struct that it includes, wanted or not, so those give way.
        if (earlier.as<HostStruct>() != nullptr && global.as<HostStruct>() == nullptr)
            earlier = global;
        else if (global.as<HostStruct>() == nullptr)
            diagnostics_.error(name.location, "duplicate-name",
                               "`" + name.text + "` is declared twice",
                               "the other is at " + diagnostics_.place_of(earlier.location));
    }

    Sources& sources_;
    const HeaderOptions& options_;
    ir::Diagnostics& diagnostics_;
    const UnsavedText& unsaved_;
    std::map<fs::UniqueID, const SourceFile*> loaded_;
    std::vector<const SourceFile*> importing_;
};

} // namespace

std::optional<llvm::StringRef> read_source(const std::string& path, ir::Diagnostics& diagnostics,
                                           const UnsavedText& unsaved) {
    const auto refuse = [&](std::string name, std::string message, std::string hint = "") {
        diagnostics.error({std::move(name), path, 0, 0, std::move(message), std::move(hint), ""});
        return std::nullopt;
    };
    const std::string* held = unsaved ? unsaved(path) : nullptr;
    llvm::Expected<std::string> text = held != nullptr ? *held : read_to_limit(path);
    if (!text)
        return refuse("unreadable", "cannot read the file: " + toString(text.takeError()),
                      llvm::sys::fs::is_directory(path) ? "name the files in it, as in *.k" : "");
    if (text->size() > max_source_bytes)
        return refuse("too-large", "the file is larger than " +
                                       std::to_string(max_source_bytes >> 20U) + " MiB");
    end_lines_with_feeds(*text);
    if (const std::string fault = encoding_fault(*text); !fault.empty())
        return refuse("bad-encoding", fault, "save it as UTF-8");
    return diagnostics.add_file(llvm::MemoryBuffer::getMemBufferCopy(*text, path));
}

Sources load_sources(const std::string& path, const HeaderOptions& options,
                     ir::Diagnostics& diagnostics, const UnsavedText& unsaved) {
    Sources sources;
    sources.name = llvm::sys::path::stem(path).str();
    Loader(sources, options, diagnostics, unsaved)
        .load({path, llvm::sys::path::filename(path).str()});
    return sources;
}

} // namespace kiln::frontend
