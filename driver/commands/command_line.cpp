#include "driver/commands/command_line.h"

#include "driver/commands/commands.h"
#include "driver/commands/help_texts.h"
#include "driver/toolchain/target.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <llvm/ADT/StringExtras.h>

namespace kiln::driver {
namespace {

/// The command is executed once the whole command line has been accepted.
template <class Command>
std::pair<CLI::App&, Command&> add_command(CLI::App& app, const char* name, const char* summary) {
    const auto command = std::make_shared<Command>();
    CLI::App& parser = *app.add_subcommand(name, summary);
    parser.callback([command] { execute(*command); });
    return {parser, *command};
}

void add_file(CLI::App& parser, std::string& file) {
    parser.add_option("FILE", file, "A .k or .uir file")->required()->type_name("");
}

void add_import_options(CLI::App& parser, SourceOptions& source) {
    parser.add_option("-I", source.include_dirs, "Also look for imports in this folder")
        ->type_name("DIR")
        ->allow_extra_args(false);
    parser.add_option("-D", source.defines, "Define a macro for imported headers")
        ->type_name("NAME[=VALUE]")
        ->allow_extra_args(false);
}

void add_source_options(CLI::App& parser, SourceOptions& source) {
    add_import_options(parser, source);
    parser.add_option("--target", source.target, "x86_64-linux-gnu or aarch64-linux-gnu")
        ->type_name("TRIPLE")
        ->each(resolve_target);
}

void add_isa(CLI::App& parser, std::string& isa) {
    parser.add_option("--isa", isa, "v3, v4, neon or cuda; by default this CPU's")
        ->type_name("NAME");
}

void add_call_options(CLI::App& parser, CallOptions& call) {
    add_file(parser, call.file);
    parser.add_option("--kernel", call.kernel, "Call this kernel")->type_name("NAME");
    parser.add_option("ARG=VALUE", call.arguments, "The kernel's arguments")->type_name("");
}

void add_run(CLI::App& app) {
    const auto [parser, run] =
        add_command<RunCommand>(app, "run", "Run a file's statements, or one of its kernels");
    add_call_options(parser, run);
    parser.add_option("-o,--output", run.output_folder, "Write results to DIR/NAME.npy")
        ->type_name("DIR");
    add_import_options(parser, run.source);
    parser.footer(run_details);
}

struct EmitName {
    Emit emit;
    std::string_view name;
    std::string_view suffix; // of an output that asks for it
};

constexpr EmitName emit_names[] = {{Emit::Cpp, "cpp", ".cpp"},
                                   {Emit::Llvm, "llvm", ".ll"},
                                   {Emit::Asm, "asm", ".s"},
                                   {Emit::Obj, "obj", ".o"},
                                   {Emit::Static, "static", ".a"},
                                   {Emit::Shared, "shared", ".so"},
                                   {Emit::Exe, "exe", ".exe"},
                                   {Emit::Header, "header", ".h"},
                                   {Emit::Manifest, "manifest", ".json"},
                                   {Emit::Cuda, "cuda", ".cu"}};

void add_output(CLI::App& parser, BuildCommand& build) {
    std::vector<std::string> names;
    for (const EmitName& kind : emit_names)
        names.emplace_back(kind.name);
    const auto by_name = [&build](const std::string& name) {
        build.emit = std::ranges::find(emit_names, name, &EmitName::name)->emit;
    };
    const CLI::Option* named =
        parser
            .add_option_function<std::string>(
                "--emit", by_name, "What to write; by default as OUT's suffix says, or obj")
            ->type_name("KIND")
            ->check(CLI::IsMember(names));
    const auto by_suffix = [&build, named](const std::string& path) {
        for (const EmitName& kind : emit_names)
            if (named->empty() && path.ends_with(kind.suffix))
                build.emit = kind.emit;
    };
    parser.add_option("-o,--output", build.output, "Where to write it; - is standard output")
        ->type_name("OUT")
        ->required()
        ->each(by_suffix);
}

void add_build(CLI::App& app) {
    const auto [parser, build] =
        add_command<BuildCommand>(app, "build", "Compile a file ahead of time");
    add_file(parser, build.file);
    add_output(parser, build);
    parser.add_flag("--mpi", build.mpi, "Also build the kernels for calls on several ranks");
    parser.add_option("--header", build.header, "Also write the C and C++ header")->type_name("H");
    parser.add_flag("--MD", build.write_depfile, "Or -MD: also write OUT's depfile, ending in .d");
    parser.add_option("--MF", build.depfile, "Or -MF: write the depfile here")
        ->type_name("DEPFILE");
    parser.add_flag("--for-make", build.depfile_for_make,
                    "Escape % = * ? [ in the depfile, as only Make reads them");
    parser.add_option("--isa", build.isas, "Some of v3,v4 or neon; by default all of the target's")
        ->type_name("LIST")
        ->delimiter(',')
        ->allow_extra_args(false);
    parser.add_flag("--no-main", build.no_main, "Give top-level statements no weak `main`");
    add_source_options(parser, build.source);
    parser.add_flag("--cppflags")->description("Last: take -I and -D from a C compiler's flags");
    parser.footer(build_details);
}

void add_check(CLI::App& app) {
    const auto [parser, check] =
        add_command<CheckCommand>(app, "check", "Report the errors in files");
    parser.add_option("FILE", check.files, "The .k or .uir files")->required()->type_name("");
    parser.add_flag("--json", check.json, "Print a JSON list of errors on standard output");
    add_source_options(parser, check.source);
}

void add_explain(CLI::App& app) {
    const auto [parser, explain] = add_command<ExplainCommand>(
        app, "explain", "Say what was fused, vectorised and threaded, and why not");
    add_file(parser, explain.file);
    parser.add_flag("--json", explain.json, "Print JSON");
    parser.add_flag("--mpi", explain.mpi, "Describe a call on several ranks");
    add_isa(parser, explain.isa);
    add_source_options(parser, explain.source);
}

void add_dump(CLI::App& app) {
    const auto [parser, dump] = add_command<DumpCommand>(app, "dump", "Print the AST or the IR");
    add_file(parser, dump.file);
    parser.add_option("--after", dump.after, "The last stage to run; by default parse, the AST")
        ->type_name("PASS")
        ->check(CLI::IsMember(Compilation::dump_stages()));
    add_isa(parser, dump.isa);
    add_source_options(parser, dump.source);
}

void add_test(CLI::App& app) {
    const auto [parser, test] = add_command<TestCommand>(
        app, "test", "Run each X.k in verify mode, and compare with X.expected");
    parser.add_option("PATH", test.paths, "Files, or folders to search")->required()->type_name("");
    parser.add_flag("--update", test.update, "Rewrite the expected files");
    add_import_options(parser, test.source);
    parser.footer(test_details);
}

void add_bench(CLI::App& app) {
    const auto [parser, bench] =
        add_command<BenchCommand>(app, "bench", "Time a kernel on the fast and the reference path");
    add_call_options(parser, bench);
    parser.add_option("--time", bench.seconds, "How long to call each path; by default 0.5")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.0, 86400.0).description(""));
    parser.add_flag("--json", bench.json, "Print JSON");
    add_import_options(parser, bench.source);
    parser.footer(bench_details);
}

void add_fmt(CLI::App& app) {
    const auto [parser, fmt] =
        add_command<FmtCommand>(app, "fmt", "Rewrite files in the one style");
    parser.add_option("FILE", fmt.files, "The .k files; - is standard input and output")
        ->required()
        ->type_name("");
    parser.add_flag("--check", fmt.check, "Change nothing, and fail if a file is not formatted");
}

void add_lsp(CLI::App& app) {
    const auto [parser, lsp] =
        add_command<LspCommand>(app, "lsp", "Serve an editor, by the Language Server Protocol");
    add_import_options(parser, lsp.source);
    parser.add_flag("--stdio")->description("Use standard input and output, as it always does");
}

void add_config(CLI::App& app) {
    const auto [parser, config] =
        add_command<ConfigCommand>(app, "config", "Print what a build system needs to use Kiln");
    parser.add_flag("--cflags", config.cflags, "Flags to compile generated code and its users");
    parser.add_flag("--libs", config.libs, "Flags to link built kernels");
    parser.add_flag("--nvcc", config.nvcc, "Flags for nvcc to compile and link CUDA modules");
    parser.add_flag("--makefile", config.makefile, "The rules to include in a Makefile");
    parser.add_flag("--cmakedir", config.cmakedir, "The Kiln_DIR for find_package(Kiln)");
    parser.require_option(1, 0);
}

/// Keeps the include folders and macros among a C compiler's flags, as -I and -D.
void append_import_flags(std::vector<std::string>& arguments, llvm::ArrayRef<const char*> flags) {
    for (std::size_t i = 0; i < flags.size(); ++i) {
        llvm::StringRef value = flags[i];
        const bool is_macro = value.consume_front("-D");
        if (!is_macro && !value.consume_front("-I") && !value.consume_front("-isystem") &&
            !value.consume_front("-iquote"))
            continue;
        if (value.empty() && i + 1 < flags.size())
            value = flags[++i];
        arguments.insert(arguments.end(), {is_macro ? "-D" : "-I", value.str()});
    }
}

/// Respells what comes from C compilers; CLI11 would read -MD as -M and -D.
std::vector<std::string> prepare_arguments(llvm::ArrayRef<const char*> words) {
    std::vector<std::string> arguments;
    for (std::size_t i = 1; i < words.size(); ++i) {
        const std::string word = words[i];
        if (word == "--cppflags") {
            append_import_flags(arguments, words.drop_front(i + 1));
            break;
        }
        if (word == "-MD" || word == "-MF")
            arguments.push_back("-" + word);
        else
            arguments.push_back(word.starts_with("-MF") ? "--MF=" + word.substr(3) : word);
    }
    std::ranges::reverse(arguments); // CLI11 takes them from the back
    return arguments;
}

bool calls_a_kernel(std::string_view command) {
    return command == "run" || command == "bench";
}

/// For the mistakes that CLI11 would describe badly.
void check_words(CLI::App& app, llvm::ArrayRef<const char*> words) {
    if (words.size() < 2 || words[1][0] == '-')
        return;
    const std::string command = words[1];
    std::vector<std::string> commands;
    for (const CLI::App* known : app.get_subcommands([](CLI::App*) { return true; }))
        commands.push_back(known->get_name());
    if (!llvm::is_contained(commands, command))
        usage_error("there is no command '" + command + "'\nhint: " +
                    (command.contains('.') ? "write `kiln run " + command + "`"
                                           : "the commands are " + llvm::join(commands, ", ")));
    for (const std::string word : words.drop_front(2))
        if (calls_a_kernel(command) && word.starts_with('[') && word.ends_with(']'))
            usage_error("expected NAME=VALUE, received '" + word +
                        "'\nhint: name its parameter, as in 'x=" + word + "'");
}

} // namespace

void execute_command_line(int argc, const char* const* argv) {
    CLI::App app("Kiln compiles small, pure numeric kernels to fused, vectorised, threaded code.",
                 "kiln");
    app.set_version_flag("--version", "kiln " KILN_VERSION);
    app.require_subcommand(0, 1);
    for (const auto add : {add_run, add_build, add_check, add_explain, add_dump, add_test,
                           add_bench, add_fmt, add_lsp, add_config})
        add(app);
    app.footer(overview);

    check_words(app, {argv, argv + argc});
    try {
        app.parse(prepare_arguments({argv, argv + argc}));
    } catch (const CLI::Success& request) {
        app.exit(request);
        return;
    } catch (const CLI::ParseError& error) {
        const auto commands = app.get_subcommands();
        const std::string name = commands.empty() ? "" : commands.front()->get_name();
        const bool may_be_argument =
            calls_a_kernel(name) && dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
        usage_error(std::string(error.what()) + "\nhint: " +
                    (may_be_argument
                         ? "an argument is written x=VALUE, and a setting as in KILN_THREADS=2; "
                         : "") +
                    "see `kiln " + name + (name.empty() ? "" : " ") + "--help`");
    }
    if (app.get_subcommands().empty())
        usage_error("no command was given\n\n" + app.help());
}

} // namespace kiln::driver
