// Entry points, headers and manifests of modules with hand-written bodies, built with the system's
// compilers together with the programs in interface/.
#include "codegen/entry_points.h"
#include "codegen/header.h"
#include "codegen/manifest.h"
#include "codegen/text.h"
#include "driver/toolchain/installation.h"

#include <doctest/doctest.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <sstream>

namespace kiln::codegen {
namespace {

using enum ir::ScalarType;
using ir::Extent;
using Source = ir::SymbolSource::Kind;
using Strings = std::vector<std::string>;

#if defined(__x86_64__)
const ir::Isa& isa = ir::instruction_sets.front();
#else
const ir::Isa& isa = ir::instruction_sets.back();
#endif

struct Module {
    ir::ModuleInterface interface;
    std::vector<std::vector<Bodies>> bodies;

    void add(const std::string& name, std::vector<ir::Signature> instances,
             std::vector<Bodies> code) {
        interface.kernels.push_back({name, "kernel " + name, "Ends in */ and \\\nand ?\?/",
                                     std::move(instances), name == "main"});
        bodies.push_back(std::move(code));
    }
};

ir::SymbolSource source(const ir::Symbol& symbol, Source kind, int parameter = 0) {
    return {symbol, kind, parameter, 0, 0};
}

Bodies bodies(const std::string& reference, const Strings& fast = {}) {
    Bodies result = {{}, reference};
    for (const std::string& function : fast)
        result.fast.push_back({isa, static_cast<ir::Layout>(result.fast.size()), function});
    return result;
}

ir::RecordPtr point() {
    return ir::lay_out("Pt", {{"x", F64, {}}, {"mass", F64, {}}});
}

const ir::Symbol n = {0, "n"};

ir::Signature scale(ir::ScalarType type) {
    const ir::Port x = {"x", type, {Extent(n)}, false, false, true};
    return {{x, {"by", type, {}, false, false, true}},
            {x, {"first", type, {}, false, false, true}},
            {source(n, Source::Axis)},
            {type}};
}

Module sim() {
    const ir::RecordPtr pt = point();
    const auto place = std::make_shared<ir::Record>(
        ir::Record{"Place", pt->members, 16, 8, "host::Place", "host.h"});
    const auto atom = std::make_shared<ir::Record>(ir::Record{
        "Atom", {{"pos", F32, {3}, 8}, {"at", place, {}, 24}}, 40, 8, "host::Atom", "host.h"});
    const ir::Symbol batch = {0, "..."};
    const ir::Symbol t = {1, "t"};
    const ir::Symbol half = {2, "half"};

    Module module = {{"sim", {pt, place, atom}, {}}, {}};
    module.add("twice",
               {{{{"x", F64, {Extent(batch)}, true}},
                 {{"", F64, {Extent(batch)}, true}},
                 {source(batch, Source::Batch)},
                 {}}},
               {bodies("twice<true>", {"twice<false>"})});
    module.add("drift",
               {{{{"pts", pt, {Extent(n)}, false, true}, {"dx", F32, {}}},
                 {{"total", F64, {}}, {"count", I64, {}}},
                 {source(n, Source::Axis)},
                 {}}},
               {bodies("drift<1>", {"drift<1>", "kiln_generated::drift<2>"})});
    module.add("scale", {scale(F32), scale(F64)},
               {bodies("scale<float>"), bodies("scale<double>")});
    module.add("ends",
               {{{{"atoms", atom, {Extent(n)}}, {"t", I32, {}}},
                 {{"", pt, {Extent(half) + 1}}},
                 {source(n, Source::Axis),
                  source(t, Source::Parameter, 1),
                  {half, Source::Quotient, 0, Extent(n) * Extent(n) - Extent(t), 2}},
                 {}}},
               {bodies("ends")});
    module.add("main", {{}}, {bodies("program")});
    return module;
}

/// Every name is a keyword, a macro, or one that the generated code has a use for.
Module odd() {
    const ir::RecordPtr pt = point();
    const ir::RecordPtr keywords = ir::lay_out(
        "std", {{"class", Bool, {}}, {"I", U8, {2, 2}}, {"Record", pt, {2}}, {"Record_x", I8, {}}});
    Module module = {{"random", {pt, keywords}, {}}, {}};
    module.add("delete",
               {{{{"Pt", pt, {Extent(n)}},
                  {"int", U8, {}},
                  {"int_", U16, {}},
                  {"call", U64, {}},
                  {"options", F64, {}}},
                 {{"errno", Bool, {}}, {"result", keywords, {Extent(n)}}},
                 {source(n, Source::Axis)},
                 {}}},
               {bodies("nothing")});
    for (const char* name :
         {"delete_", "delete_2_into", "\u00e9", "kiln", "Pt_columns", "__LINE__"})
        module.add(name, {{}}, {bodies("", {"nothing"})});
    return module;
}

class Project {
public:
    Project() { REQUIRE(!llvm::sys::fs::createUniqueDirectory("kiln-interface", folder_)); }
    ~Project() { CHECK(!llvm::sys::fs::remove_directories(folder_)); }

    std::string path(const std::string& name) const { return (folder_ + "/" + name).str(); }

    static std::string fixture(const std::string& name) {
        return (llvm::sys::path::parent_path(__FILE__) + "/interface/" + name).str();
    }

    /// Returns the path of the object.
    std::string build(const std::string& name, const Module& module) const {
        std::ofstream(path(name + ".h")) << print_header(module.interface);
        std::ofstream(path(name + ".cpp"))
            << "#include \"bodies.inc\"\n"
            << print_entry_points(module.interface, module.bodies, isa, MainFunction::Weak);
        compile("c++", {"-std=c++20", "-c", "-Wno-unused-function", path(name + ".cpp"), "-o",
                        path(name + ".o")});
        return path(name + ".o");
    }

    void compile(const std::string& compiler, Strings arguments) const {
        arguments.insert(arguments.begin(),
                         {"-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I" + path(""),
                          "-I" + fixture(""), "-I" + driver::installed_path("include")});
        CHECK(run(*llvm::sys::findProgramByName(compiler), arguments) == "0: ");
    }

    /// Returns the path of the program.
    std::string link(const std::string& compiler, Strings arguments) const {
        llvm::append_range(arguments, driver::runtime_link_flags());
        arguments.push_back("-o" + path("program"));
        compile(compiler, arguments);
        return path("program");
    }

    /// The exit status, and then what was printed.
    std::string run(const std::string& program, const Strings& arguments = {},
                    const std::string& output = "") const {
        const std::string log = path("log");
        std::vector<llvm::StringRef> command = {program};
        llvm::append_range(command, arguments);
        std::ofstream(log).close();
        const int status = llvm::sys::ExecuteAndWait(
            program, command, std::nullopt, {std::nullopt, output.empty() ? log : output, log});
        return (std::ostringstream() << status << ": " << std::ifstream(log).rdbuf()).str();
    }

private:
    llvm::SmallString<128> folder_;
};

} // namespace

TEST_CASE("built modules work from C++, from C and as a program") {
    const Project project;
    const std::string first = project.build("sim", sim());
    const std::string second = project.build("odd", odd());
    CHECK(project.run(project.link(
              "c++", {"-std=c++20", Project::fixture("app.cpp"), first, second})) == "0: ");
    CHECK(project.run(project.link("cc", {"-std=c11", Project::fixture("app.c"), first, second})) ==
          "0: ");

    const std::string program = project.link("c++", {first});
    CHECK(project.run(program) == "0: hello\n");
    CHECK(project.run(program, {}, "/dev/full") ==
          "3: error: cannot write to standard output: No space left on device\n");
}

TEST_CASE("the manifest describes signatures and layouts") {
    const auto manifest = nlohmann::json::parse(print_manifest(sim().interface));
    CHECK(manifest["abi_version"] == KILN_ABI_VERSION);
    CHECK(manifest["kernels"][0]["parameters"][0]["shape"].dump() == R"(["..."])");
    CHECK(manifest["kernels"][1]["parameters"][1]["slot"] == 2);
    CHECK(manifest["kernels"][2]["instances"].dump() == R"([["f32"],["f64"]])");
    CHECK(manifest["kernels"][2]["results"][1]["type_variable"] == 0);
    CHECK(manifest["kernels"][3]["parameters"][0]["element"] == 2);
    CHECK(manifest["kernels"][4]["is_program"] == true);
    CHECK(manifest["records"][2]["columns"][2].dump() ==
          R"({"dtype":"f64","extents":[],"offset":32,"path":"at.mass","strides":[]})");
}

TEST_CASE("any file name gives valid symbols") {
    const auto symbol_for = [](const std::string& stem, const std::string& kernel) {
        Module module = {{stem, {}, {}}, {}};
        module.add(kernel, {{}}, {bodies("nothing")});
        return nlohmann::json::parse(print_manifest(module.interface))["kernels"][0]["symbol"]
            .get<std::string>();
    };
    CHECK(symbol_for("2d-sim", "step") == "k2d_sim_step");
    CHECK(symbol_for("std", "new") == "std_new");
    CHECK(symbol_for("static", "assert") == "static_assert_");
    CHECK(symbol_for("kiln", "free") == "kiln_free_");
    CHECK(symbol_for("a\xff", "_x") == "audcff_x");
}

TEST_CASE("names and text stay names and text") {
    CHECK(string_literal(std::string("\"\\\n\0001?\?/\xc3", 9)) == R"("\"\\\n\0001?\?/\303")");
    CHECK(comment_text("a */ b /* c\r\n\u202e\u00e9 \\ ") == "a * / b / * c   \u00e9 \\.");
    CHECK(identifier("mass") == "mass");
    CHECK(identifier("AABB") == "AABB");
    CHECK(identifier("INT_MAX") == "INT_MAX_");
    CHECK(identifier("__x__y") == "_x_y");
    CHECK(identifier("_Bool") == "k_Bool");
    NameScope scope;
    scope.reserve("x_2");
    CHECK(scope.fresh("x") == "x");
    CHECK(scope.fresh("x") == "x_3");
    CHECK(scope.fresh("new") == "new_");
    CHECK(scope.fresh("new_") == "new_2");
}

} // namespace kiln::codegen
