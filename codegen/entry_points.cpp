// Prints the exported functions of a module, which hand their arguments to the guards.
#include "codegen/entry_points.h"

#include "codegen/c_interface.h"
#include "codegen/guard_tables.h"

#include <llvm/ADT/StringExtras.h>

namespace kiln::codegen {
namespace {

void write_returning(Writer& out, const std::string& head, const std::string& value) {
    out.line();
    out.open(head + " {");
    out.line("return " + value + ";");
    out.close();
}

void write_manifest(Writer& out, const std::string& manifest) {
    constexpr std::size_t bytes_per_line = 76;
    out.line("#pragma GCC diagnostic push");
    out.line("#pragma GCC diagnostic ignored \"-Woverlength-strings\"");
    out.open("constexpr char manifest[] =");
    for (std::size_t start = 0; start < manifest.size(); start += bytes_per_line)
        out.line(string_literal(std::string_view(manifest).substr(start, bytes_per_line)));
    out.close(";");
    out.line("#pragma GCC diagnostic pop");
}

void write_module(Writer& out, const std::vector<std::string>& tables, const ir::Isa& baseline) {
    if (!tables.empty()) {
        out.open("constexpr const rt::Kernel* kernels[] = {");
        for (const std::string& table : tables)
            out.line("&" + table + "::kernel,");
        out.close("};");
        out.line();
    }
    out.open("kiln_status invoke(int32_t kernel, void* const* arguments, kiln_call* call) {");
    out.line(std::string("return rt::invoke(") + (tables.empty() ? "{}" : "kernels") +
             ", kernel, arguments, call);");
    out.close();
    out.line();
    out.line(std::string("constexpr kiln_module loadable = {KILN_ABI_VERSION, manifest, invoke, ") +
             (baseline.id == KILN_ISA_CUDA ? "rt::cuda::free_result};" : "kiln_free};"));
}

void write_plans(Writer& out, const ir::ModuleInterface& module,
                 const std::vector<std::string>& spaces) {
    out.line();
    out.open("constexpr const rt::PlanTable* plans[] = {");
    for (const auto& [kernel, space] : llvm::zip(module.kernels, spaces))
        out.line(has_plan(kernel) ? "&" + space + "::plan," : "nullptr,");
    out.close("};");
    write_returning(
        out,
        "kiln_status create(int32_t kernel, void* const* fixed, kiln_plan** plan, kiln_call* call)",
        "rt::create_plan(plans, kernel, fixed, plan, call)");
    write_returning(out,
                    "kiln_status run(int32_t kernel, const kiln_plan* plan, void* const* others, "
                    "kiln_call* call)",
                    "rt::run_plan(plans, kernel, plan, others, call)");
    out.line();
    out.line(
        "constexpr kiln_plans loadable_plans = {create, run, rt::plan_bytes, rt::destroy_plan};");
}

/// Returns the namespace of each kernel's tables within `kiln_tables`.
std::vector<std::string> write_tables(Writer& out, const ir::ModuleInterface& module,
                                      const std::vector<std::vector<Bodies>>& bodies,
                                      const std::vector<std::vector<PlanBodies>>& plans,
                                      const ir::Isa& baseline, const BriefExtents& brief,
                                      const std::vector<SharedBodies>& shared) {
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
        write_guard_tables(out, kernel, its_bodies, baseline,
                           shared.empty() ? nullptr : &shared[tables.size()]);
        if (has_plan(kernel))
            write_plan_tables(out, kernel, plans.at(tables.size()), baseline);
        out.line("} // namespace " + space);
        out.line();
        tables.push_back(space);
    }
    const BuildFacts build = {brief, baseline.id == KILN_ISA_CUDA, !shared.empty()};
    write_manifest(out, print_compact_manifest(module, build));
    out.line();
    write_module(out, tables, baseline);
    if (has_plans(module))
        write_plans(out, module, tables);
    out.line();
    out.line("} // namespace kiln_tables");
    out.line("} // namespace");
    return tables;
}

/// `arguments` are those of `callee` that come before the call record and the operands.
void write_function(Writer& out, const CFunction& function, const std::vector<Operand>& operands,
                    const std::string& callee, std::vector<std::string> arguments) {
    arguments.push_back(function.names.back());
    for (const auto& [operand, name] : llvm::zip(operands, function.names)) {
        const bool is_descriptor =
            operand.kind == Operand::Kind::Scalar && operand.is_generic() && !operand.is_result;
        for (int column = 0; column < slot_count(operand.port()); ++column)
            arguments.push_back((is_descriptor ? "&" : "") + name +
                                (column == 0 ? "" : " + " + std::to_string(column)));
    }
    out.line();
    write_list(out, "KILN_EXPORT " + function.head, function.parameters, " {");
    write_list(out, "    return kiln::rt::" + callee, arguments, ";");
    out.line("}");
}

void write_plan_functions(Writer& out, const ir::KernelInterface& kernel, const PlanNames& plan,
                          const std::string& table) {
    out.line();
    out.line("struct " + plan.type + ";");
    for (const bool fixed : {true, false}) {
        const CFunction function =
            fixed ? create_function(kernel, plan) : run_function(kernel, plan);
        write_function(out, function, plan_operands(kernel, fixed),
                       fixed ? "pass_to_create" : "pass_to_run", {table, function.plan});
    }
    write_returning(out, "KILN_EXPORT int64_t " + plan.bytes + "(const " + plan.type + "* plan)",
                    "kiln::rt::plan_bytes(reinterpret_cast<const kiln_plan*>(plan))");
    write_returning(out, "KILN_EXPORT void " + plan.destroy + "(" + plan.type + "* plan)",
                    "kiln::rt::destroy_plan(reinterpret_cast<kiln_plan*>(plan))");
}

} // namespace

std::string print_entry_points(const ir::ModuleInterface& module,
                               const std::vector<std::vector<Bodies>>& bodies,
                               const ir::Isa& baseline, MainFunction main,
                               const std::vector<std::vector<PlanBodies>>& plans,
                               const BriefExtents& brief, const std::vector<SharedBodies>& shared) {
    Writer out;
    out.line(has_plans(module) ? "#include \"kiln/abi/plans.h\""
                               : "#include \"kiln/abi/tables.h\"");
    out.line();
    const std::vector<std::string> tables =
        write_tables(out, module, bodies, plans, baseline, brief, shared);
    const CNames names(module);
    std::string program;
    for (const auto& [kernel, symbol, plan, table] :
         llvm::zip(module.kernels, names.kernels, names.plans, tables)) {
        const std::string space = "kiln_tables::" + table;
        const std::vector<Operand> operands = operands_of(kernel);
        if (kernel.is_program)
            program = "kiln::rt::run_program(" + space + "::kernel)";
        else
            write_function(out, {symbol, operands}, operands, "pass_on", {space + "::kernel"});
        if (has_plan(kernel))
            write_plan_functions(out, kernel, plan, space + "::plan");
    }
    if (has_plans(module))
        write_returning(out, "KILN_EXPORT const kiln_plans* " + names.plans_function + "()",
                        "&kiln_tables::loadable_plans");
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
