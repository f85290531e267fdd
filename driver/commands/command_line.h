// The options and the help of every command. Only this file reads CLI11, which is slow to compile.
#pragma once

namespace kiln::driver {

/// Carries out the command that the arguments name, or prints the help that they ask for.
/// Throws Failure.
void execute_command_line(int argc, const char* const* argv);

} // namespace kiln::driver
