// `kiln check`: reports the errors in source files, and generates nothing.
#include "driver/commands/commands.h"
#include "driver/files.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/JSON.h>

namespace kiln::driver {
namespace {

std::string to_json(const std::vector<ir::Diagnostic>& errors) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::json::OStream json(stream, 2);
    const auto string = [&](llvm::StringRef key, const std::string& value) {
        json.attribute(key, llvm::json::isUTF8(value) ? value : llvm::json::fixUTF8(value));
    };
    json.array([&] {
        for (const ir::Diagnostic& error : errors)
            json.object([&] {
                string("file", error.file);
                json.attribute("line", error.line);
                json.attribute("column", error.column);
                string("name", error.name);
                string("message", error.message);
                string("hint", error.hint);
            });
    });
    return text + "\n";
}

} // namespace

void execute(const CheckCommand& command) {
    std::vector<ir::Diagnostic> errors;
    llvm::StringSet<> seen; // several files may import the same faulty one
    for (const std::string& file : command.files)
        for (ir::Diagnostic& error : Compilation(file, command.source).diagnostics().errors())
            if (seen.insert(error.render()).second)
                errors.push_back(std::move(error));

    if (command.json)
        print(to_json(errors));
    else
        for (const ir::Diagnostic& error : errors)
            print_error(error.render());
    if (!errors.empty())
        throw Failure(ExitStatus::SourceError, "");
}

} // namespace kiln::driver
