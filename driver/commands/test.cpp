// `kiln test`: runs source files and compares what they give with the files beside them.
#include "codegen/header.h"
#include "driver/commands/commands.h"
#include "driver/commands/common.h"
#include "driver/difference.h"
#include "driver/files.h"
#include "driver/toolchain/jit.h"
#include "frontend/saved_text.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/PrettyStackTrace.h>

#include <filesystem>
#include <set>

namespace kiln::driver {
namespace {

namespace stdfs = std::filesystem;

struct Run {
    std::string output; // with the diagnostics or the failure, if any
    bool failed = false;
};

struct Golden {
    stdfs::path path;
    std::string actual;
};

/// What makes one test fail.
struct TestFailure : std::runtime_error {
    using runtime_error::runtime_error;
};

std::set<stdfs::path> find_tests(const std::vector<std::string>& paths) {
    std::set<stdfs::path> tests;
    for (const stdfs::path path : paths) {
        if (stdfs::is_regular_file(path) && path.extension() == ".k") {
            tests.insert(path);
            continue;
        }
        std::error_code error;
        bool found = false;
        for (stdfs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
             entry.increment(error)) {
            if (entry->path().filename().native().starts_with('.')) {
                entry.disable_recursion_pending();
            } else if (entry->path().extension() == ".k" && !entry->is_directory()) {
                tests.insert(entry->path());
                found = true;
            }
        }
        if (error)
            usage_error(path.string() + " is no .k file or folder of them: " + error.message());
        if (!found)
            usage_error(path.string() + " holds no .k files");
    }
    return tests;
}

Run run_in_verify_mode(const Compilation& compilation) {
    if (compilation.diagnostics().failed())
        return {render(compilation.diagnostics()), true};
    const std::optional<std::size_t> program = find_program(compilation.interface());
    if (!program)
        return {};

    const LoadedModule module(compilation.cpp_parts(
        code_for_call(compilation.interface(), *program, KILN_DISPATCH_VERIFY)));
    std::string printed;
    const kiln_output capture = {[](void* context, const char* text, std::int64_t size) {
                                     static_cast<std::string*>(context)->append(text, size);
                                 },
                                 &printed};
    kiln_call call = {};
    call.options.dispatch = KILN_DISPATCH_VERIFY;
    call.options.output = &capture;
    const kiln_status status = module->invoke(0, nullptr, &call);
    if (status == KILN_OK)
        return {printed, false};
    // No test may expect these: they are not the program's doing.
    if (status == KILN_ERROR_VERIFY || status == KILN_ERROR_CPU)
        throw TestFailure(std::string(call.message) + "\n");
    return {printed + "error: " + call.message + "\n", true};
}

/// The goldens that are compared only where they exist. They are the same on every machine.
void add_optional_goldens(std::vector<Golden>& goldens, const stdfs::path& file,
                          const Compilation& compilation) {
    const auto add = [&](const char* extension, const auto& produce) {
        const stdfs::path path = stdfs::path(file).replace_extension(extension);
        if (stdfs::exists(path))
            goldens.push_back({path, produce()});
    };
    CodeOptions code;
    code.isas = {ir::instruction_sets.front()};
    if (find_program(compilation.interface()))
        code.main = codegen::MainFunction::Weak;
    add(".explain.expected", [&] { return compilation.explain_text(code.isas.front()); });
    add(".cpp.expected", [&] { return compilation.cpp(code); });
    add(".h.expected", [&] { return codegen::print_header(compilation.interface()); });
    add(".manifest.expected", [&] { return compilation.manifest(code); });
}

std::vector<Golden> produce_goldens(const stdfs::path& file, const SourceOptions& source) {
    const Compilation compilation(file, source);
    const Run run = run_in_verify_mode(compilation);
    const bool must_fail = file.native().starts_with("fail_");
    if (run.failed && !must_fail)
        throw TestFailure("it failed, which only a file named fail_*.k may:\n" + run.output);
    if (!run.failed && must_fail)
        throw TestFailure("it succeeded, but a file named fail_*.k must fail\n");

    std::vector<Golden> goldens;
    const stdfs::path expected = stdfs::path(file).replace_extension(".expected");
    if (run.failed || find_program(compilation.interface()) || stdfs::exists(expected))
        goldens.push_back({expected, run.output});
    if (!compilation.diagnostics().failed())
        add_optional_goldens(goldens, file, compilation);
    return goldens;
}

/// Empty if the golden holds what was produced.
std::string mismatch(const Golden& golden) {
    const std::string path = golden.path;
    if (!stdfs::exists(golden.path))
        return path + " is missing; --update would write:\n" + difference("", golden.actual);
    const auto file = read_file(path);
    const llvm::StringRef expected = file->getMemBufferRef().getBuffer();
    const std::string lines = difference(expected, golden.actual);
    if (lines.empty())
        return "";
    if (const std::string fault = frontend::encoding_fault(expected); !fault.empty())
        return path + ": " + fault + "; save it as UTF-8\n";
    return path + " differs (- expected, + actual):\n" + lines;
}

/// Runs in the test's own folder, so that the paths in its output do not depend on ours.
void run_test(const stdfs::path& test, const SourceOptions& source, bool update) {
    const stdfs::path home = stdfs::current_path();
    stdfs::current_path(stdfs::absolute(test).parent_path());
    const llvm::scope_exit go_back([&] { stdfs::current_path(home); });

    std::string mismatches;
    for (const Golden& golden : produce_goldens(test.filename(), source)) {
        const std::string problem = mismatch(golden);
        if (!update) {
            mismatches += problem;
        } else if (!problem.empty()) {
            check_outputs({golden.path}, {test.filename()});
            Outputs outputs;
            outputs.add(golden.path, {golden.actual});
            outputs.commit();
            print("updated " + (test.parent_path() / golden.path).string() + "\n");
        }
    }
    if (!mismatches.empty())
        throw TestFailure(mismatches);
}

} // namespace

void execute(const TestCommand& command) {
    SourceOptions source = command.source;
    for (std::string& folder : source.include_dirs)
        folder = stdfs::current_path() / folder;

    const std::set<stdfs::path> tests = find_tests(command.paths);
    std::size_t failed = 0;
    for (const stdfs::path& test : tests) {
        const llvm::PrettyStackTraceFormat crash_note("while testing %s", test.c_str());
        try {
            run_test(test, source, command.update);
        } catch (const std::exception& error) {
            print("FAIL " + test.string() + ": " + llvm::StringRef(error.what()).rtrim('\n').str() +
                  "\n\n");
            ++failed;
        }
    }
    print(std::to_string(tests.size() - failed) + " passed, " + std::to_string(failed) +
          " failed\n");
    if (failed != 0)
        throw Failure(ExitStatus::SourceError, "");
}

} // namespace kiln::driver
