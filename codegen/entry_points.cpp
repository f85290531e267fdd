// Prints the exported functions of a module, which hand their arguments to the guards.
#include "codegen/entry_points.h"

#include "codegen/c_interface.h"
#include "codegen/guard_tables.h"
#include "codegen/manifest.h"

#include <llvm/ADT/StringExtras.h>

namespace kiln::codegen {
namespace {

void write_manifest(Writer& out, const ir::ModuleInterface& module) {
    constexpr std::size_t bytes_per_line = 76;
    const std::string manifest = print_compact_manifest(module);
    out.line("#pragma GCC diagnostic push");
    out.line("#pragma GCC diagnostic ignored \"-Woverlength-strings\"");
    out.open("constexpr char manifest[] =");
    for (std::size_t start = 0; start < manifest.size(); start += bytes_per_line)
        out.line(string_literal(std::string_view(manifest).substr(start, bytes_per_line)));
    out.close(";");
    out.line("#pragma GCC diagnostic pop");
}

void write_module(Writer& out, const std::vector<std::string>& tables) {
    if (!tables.empty()) {
        out.open("constexpr const rt::Kernel* kernels[] = {");
        for (const std::string& table : tables)
            out.line("&" + table + ",");
        out.close("};");
        out.line();
    }
    out.open("kiln_status invoke(int32_t kernel, void* const* arguments, kiln_call* call) {");
    out.line(std::string("return rt::invoke(") + (tables.empty() ? "{}" : "kernels") +
             ", kernel, arguments, call);");
    out.close();
    out.line();
    out.line("constexpr kiln_module loadable = {KILN_ABI_VERSION, manifest, invoke, kiln_free};");
}

/// Returns the name of each kernel's rt::Kernel within `kiln_tables`.
std::vector<std::string> write_tables(Writer& out, const ir::ModuleInterface& module,
                                      const std::vector<std::vector<Bodies>>& bodies,
                                      const ir::Isa& baseline) {
    out.line("namespace {");
    out.line("namespace kiln_generated {}");
    out.line("namespace kiln_tables {");
    out.line();
    out.line("using namespace kiln_generated;");
    out.line("namespace rt = ::kiln::rt;");
    out.line();
    NameScope scope;
    std::vector<std::string> tables;
    for (const auto& [kernel, its_bodies] : llvm::zip_equal(module.kernels, bodies)) {
        const std::string space = scope.fresh(kernel.name + "_guards");
        out.line("namespace " + space + " {");
        write_guard_tables(out, kernel, its_bodies, baseline);
        out.line("} // namespace " + space);
        out.line();
        tables.push_back(space + "::kernel");
    }
    write_manifest(out, module);
    out.line();
    write_module(out, tables);
    out.line();
    out.line("} // namespace kiln_tables");
    out.line("} // namespace");
    return tables;
}

void write_function(Writer& out, const ir::KernelInterface& kernel, const std::string& symbol,
                    const std::string& table) {
    const std::vector<Operand> operands = operands_of(kernel);
    const CFunction function(symbol, operands);
    std::vector<std::string> arguments = {"kiln_tables::" + table, function.names.back()};
    for (const auto& [operand, name] : llvm::zip(operands, function.names)) {
        const bool is_descriptor =
            operand.kind == Operand::Kind::Scalar && operand.is_generic() && !operand.is_result;
        for (int column = 0; column < slot_count(operand.port()); ++column)
            arguments.push_back((is_descriptor ? "&" : "") + name +
                                (column == 0 ? "" : " + " + std::to_string(column)));
    }
    write_list(out, "KILN_EXPORT " + function.head, function.parameters, " {");
    write_list(out, "    return kiln::rt::pass_on", arguments, ";");
    out.line("}");
}

void write_returning(Writer& out, const std::string& head, const std::string& value) {
    out.line();
    out.open(head + " {");
    out.line("return " + value + ";");
    out.close();
}

} // namespace

std::string print_entry_points(const ir::ModuleInterface& module,
                               const std::vector<std::vector<Bodies>>& bodies,
                               const ir::Isa& baseline, MainFunction main) {
    Writer out;
    out.line("#include \"kiln/abi/tables.h\"");
    out.line();
    const std::vector<std::string> tables = write_tables(out, module, bodies, baseline);
    const CNames names(module);
    std::string program;
    for (const auto& [kernel, symbol, table] : llvm::zip(module.kernels, names.kernels, tables)) {
        if (kernel.is_program) {
            program = "kiln::rt::run_program(kiln_tables::" + table + ")";
        } else {
            out.line();
            write_function(out, kernel, symbol, table);
        }
    }
    write_returning(out, "KILN_EXPORT const kiln_module* " + names.module_function + "()",
                    "&kiln_tables::loadable");
    write_returning(out, "KILN_EXPORT __attribute__((weak)) const kiln_module* kiln_get_module()",
                    "&kiln_tables::loadable");
    if (main == MainFunction::Strong)
        write_returning(out, "int main()", program.empty() ? "0" : program);
    else if (main == MainFunction::Weak && !program.empty())
        write_returning(out, "__attribute__((weak)) int main()", program);
    return out.str();
}

} // namespace kiln::codegen
