// The C++ part of a module's header: its namespace, and the types of its shapes.
#include "codegen/header_namespace.h"
#include "codegen/reserved_names.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace kiln::codegen {
namespace {

using llvm::formatv;

std::string namespace_name(const ir::ModuleInterface& module, const CNames& names) {
    const std::string name = identifier(module.name);
    const bool is_host_type = llvm::any_of(module.records, [&](const ir::RecordPtr& record) {
        return llvm::StringRef(record->host_type).ltrim(':') == name;
    });
    std::string space = is_host_type || is_library_global(name) ? name + "_" : name;
    // The C name of a kernel or a shape called `_` is no more than the module's prefix.
    while (llvm::is_contained(names.kernels, space) || llvm::is_contained(names.structs, space))
        space += "k";
    return space;
}

void write_shape(Writer& out, const ir::Record& record, const ShapeNames& shape,
                 const std::string& c_struct, const std::string& split_function) {
    const std::vector<ir::Column> columns = columns_of(record);
    NameScope scope;
    scope.reserve("Record");
    scope.reserve(c_struct);
    Strings paths;
    for (const ir::Column& column : columns)
        paths.push_back(column.path);
    const Strings fields = fresh_names(scope, paths);
    const std::string record_alias = "using Record = ::" + c_struct + ";";

    out.line("using " + shape.record + " = ::" + c_struct + ";");
    for (const bool owns : {false, true}) {
        out.line();
        out.open("struct " + (owns ? shape.arrays : shape.columns) + " {");
        out.line(record_alias);
        for (const auto& [column, field] : llvm::zip(columns, fields))
            out.line((owns ? "kiln::Array<" + c_type(column.type) + "> " : "kiln::Column ") +
                     field + ";");
        out.close("};");
    }
    out.line();
    out.open("struct " + shape.layout + " {");
    out.line(record_alias);
    out.line(formatv("static constexpr int count = {0};", columns.size()).str());
    out.open("static void split(const kiln_array* structs, kiln_array* columns) {");
    out.line("::" + split_function + "(structs, columns);");
    out.close();
    out.open("static void each(auto& fields, auto visit) {");
    for (const std::string& field : fields)
        out.line("visit(fields." + field + ");");
    out.close();
    out.close("};");
}

} // namespace

void write_wrappers(Writer& out, const ir::ModuleInterface& module, const CNames& names) {
    Namespace space(module);
    const std::string name = namespace_name(module, names);
    out.line("namespace " + name + " {");
    for (const auto& [i, record] : llvm::enumerate(module.records)) {
        out.line();
        write_shape(out, *record, space.shapes[i], names.structs[i], names.split_functions[i]);
    }
    for (const auto& [i, kernel] : llvm::enumerate(module.kernels))
        if (!kernel.is_program)
            write_kernel_wrappers(out, space, i, names);
    out.line();
    out.line("} // namespace " + name);
}

} // namespace kiln::codegen
