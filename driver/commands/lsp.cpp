// `kiln lsp`: serves an editor.
#include "driver/commands/commands.h"
#include "driver/lsp/server.h"

namespace kiln::driver {

void execute(const LspCommand& command) {
    // The protocol asks for status 1 here.
    if (!lsp::serve({command.source.include_dirs, command.source.defines, command.source.target}))
        throw Failure(ExitStatus::SourceError, "the editor left without a `shutdown` request");
}

} // namespace kiln::driver
