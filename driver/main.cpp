// The `kiln` executable: turns the way a command ends into a message and an exit status.
#include "driver/commands/command_line.h"
#include "driver/failure.h"
#include "driver/files.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/PrettyStackTrace.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace kiln::driver {
namespace {

[[noreturn]] void exit_on_bug(const char* cause) {
    llvm::errs() << "kiln: internal error: " << cause
                 << "\nThis is a bug in Kiln. Please report it, with the source file.\n";
    llvm::sys::RunInterruptHandlers(); // removes unfinished outputs
    std::_Exit(static_cast<int>(ExitStatus::Bug));
}

void catch_crashes(const char* program) {
    llvm::setBugReportMsg("");
    llvm::EnablePrettyStackTrace();
    llvm::sys::PrintStackTraceOnErrorSignal(program);
    llvm::sys::AddSignalHandler([](void*) { exit_on_bug("the process crashed"); }, nullptr);
    llvm::install_fatal_error_handler([](void*, const char* cause, bool) { exit_on_bug(cause); });
}

ExitStatus run(int argc, const char* const* argv) {
    try {
        execute_command_line(argc, argv);
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
            usage_error("cannot write to standard output");
        return ExitStatus::Success;
    } catch (const Failure& failure) {
        if (const std::string message = failure.what(); !message.empty())
            print_error("kiln: error: " + message + "\n");
        return failure.status();
    } catch (const std::bad_alloc&) {
        print_error("kiln: error: out of memory\n");
        return ExitStatus::KernelFailed;
    } catch (const std::exception& error) {
        std::fflush(stdout);
        exit_on_bug(error.what());
    }
}

} // namespace
} // namespace kiln::driver

int main(int argc, char** argv) {
    kiln::driver::catch_crashes(argv[0]);
    std::signal(SIGXFSZ, SIG_IGN); // a file past its quota is a failed write, and no crash
    const kiln::driver::ExitStatus status = kiln::driver::run(argc, argv);
    std::fflush(stdout);
    // LLVM's static destructors take time and do nothing that matters.
    std::_Exit(static_cast<int>(status));
}
