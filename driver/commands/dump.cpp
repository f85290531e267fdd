// `kiln dump`: prints the AST, or the IR after a pass.
#include "driver/commands/commands.h"
#include "driver/commands/common.h"
#include "driver/files.h"

namespace kiln::driver {

void execute(const DumpCommand& command) {
    const ir::Isa isa = described_isa(command.isa, command.source.target);
    const Compilation compilation(command.file, command.source);
    require_no_errors(compilation);
    print(compilation.dump(command.after, isa));
}

} // namespace kiln::driver
