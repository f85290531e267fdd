// `kiln fmt`: rewrites source files in the one style.
#include "driver/commands/commands.h"
#include "driver/commands/common.h"
#include "driver/files.h"
#include "frontend/format.h"
#include "frontend/sources.h"
#include "frontend/uir/reader.h"

namespace kiln::driver {
namespace {

std::string read_standard_input() {
    const auto buffer = llvm::MemoryBuffer::getSTDIN();
    if (!buffer)
        usage_error("cannot read standard input: " + buffer.getError().message());
    return (*buffer)->getBuffer().str();
}

/// The first line that differs.
std::string first_change(llvm::StringRef before, llvm::StringRef after) {
    const auto* differs = std::ranges::mismatch(before, after).in1;
    return std::to_string(1 + std::count(before.begin(), differs, '\n'));
}

/// Returns whether the file is now in the style.
bool format_file(const std::string& path, bool only_checks) {
    const bool is_filter = path == "-";
    const std::string piped = is_filter ? read_standard_input() : "";
    ir::Diagnostics diagnostics;
    const auto source =
        frontend::read_source(is_filter ? "<stdin>" : path, diagnostics,
                              [&](const std::string&) { return is_filter ? &piped : nullptr; });
    const auto formatted = source ? frontend::format_source(*source, diagnostics) : std::nullopt;
    if (!formatted) {
        print_error(render(diagnostics));
        return false;
    }
    if (only_checks && *formatted != *source) {
        print_error(path + ":" + first_change(*source, *formatted) + ": not formatted\n");
        return false;
    }
    if (!only_checks && is_stream(path)) {
        print(*formatted);
    } else if (*formatted != *source) {
        Outputs outputs;
        outputs.replace(path, *formatted);
        outputs.commit();
    }
    return true;
}

} // namespace

void execute(const FmtCommand& command) {
    for (const std::string& file : command.files)
        if (frontend::uir::is_uir_file(file))
            usage_error("only Kiln source is formatted, and " + file + " is a .uir file");
    bool succeeded = true;
    for (const std::string& file : command.files)
        succeeded &= format_file(file, command.check);
    if (!succeeded)
        throw Failure(ExitStatus::SourceError, "");
}

} // namespace kiln::driver
