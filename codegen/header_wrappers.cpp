// The C++ part of a module's header: typed functions over the C ones, built on kiln/cpp/.
#include "codegen/header_parts.h"
#include "codegen/reserved_names.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace kiln::codegen {
namespace {

using llvm::formatv;
using Kind = Operand::Kind;
using Strings = std::vector<std::string>;

struct ShapeNames {
    std::string record;
    std::string columns; // a struct of borrowed arrays
    std::string arrays;  // a struct of owned arrays
    std::string layout;  // for kiln::Records
};

/// The names in the module's namespace.
struct Namespace {
    explicit Namespace(const ir::ModuleInterface& its_module) : module(its_module) {
        Strings wanted;
        for (const ir::KernelInterface& kernel : module.kernels)
            wanted.push_back(kernel.name);
        kernels = fresh_names(scope, wanted);
        for (const ir::RecordPtr& record : module.records)
            shapes.push_back({fresh_type(record->name), "", "", ""});
        for (ShapeNames& shape : shapes) {
            shape.columns = fresh_type(shape.record + "_columns");
            shape.arrays = fresh_type(shape.record + "_arrays");
            shape.layout = fresh_type(shape.record + "_layout");
        }
    }

    std::string fresh_type(const std::string& wanted) {
        std::string name = scope.fresh(wanted);
        types.reserve(name);
        return name;
    }

    const ShapeNames& shape_of(const Operand& operand) const {
        return shapes[position_of(module, operand.record())];
    }

    const ir::ModuleInterface& module;
    NameScope scope;
    NameScope types; // what a parameter or a member must not hide
    Strings kernels;
    std::vector<ShapeNames> shapes;
};

std::string namespace_name(const ir::ModuleInterface& module) {
    const std::string name = identifier(module.name);
    const bool is_host_type = llvm::any_of(module.records, [&](const ir::RecordPtr& record) {
        return llvm::StringRef(record->host_type).ltrim(':') == name;
    });
    return is_host_type || is_library_global(name) ? name + "_" : name;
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

/// One C++ function for a kernel. The `_into` form takes the array results as its first parameters.
class Wrapper {
public:
    Wrapper(Namespace& space, std::size_t position, const std::string& symbol, bool into)
        : space_(space), kernel_(space.module.kernels[position]), operands_(operands_of(kernel_)),
          symbol_(symbol), into_(into), name_(space.kernels[position]) {
        if (into)
            name_ = space.scope.fresh(name_ + "_into");
        const std::vector<ir::Port>& results = kernel_.instances.front().results;
        const bool has_names = results.size() > 1 || (!results.empty() && !results[0].name.empty());
        if (has_names && llvm::any_of(operands_, [&](auto& o) { return is_returned(o); }))
            result_struct_ = space.fresh_type(name_ + "_result");
        name_locals();
    }

    void write(Writer& out) const {
        write_result_struct(out);
        out.line();
        write_description(out, kernel_, "///");
        write_template_head(out);
        const std::string returned = return_type();
        write_list(out, "inline " + returned + " " + name_, parameters(), " {");
        out.line("    kiln::detail::Call " + call_ + "(" + options_ + ");");
        if (returned != "void")
            out.line("    " + returned + " " + result_ + "{};");
        write_list(out, "    " + call_ + ".check(::" + symbol_, arguments(), ");");
        if (returned != "void")
            out.line("    return " + result_ + ";");
        out.line("}");
    }

private:
    void name_locals() {
        // A result may be named like a parameter, and as a member it can keep that name.
        NameScope scope = space_.types;
        NameScope members = space_.types;
        const auto first_result = std::ranges::find_if(operands_, &Operand::is_result);
        names_ = fresh_names(scope, std::vector(operands_.begin(), first_result));
        const std::vector results(first_result, operands_.end());
        for (const auto& [result, member] : llvm::zip(results, fresh_names(members, results)))
            names_.push_back(is_returned(result) ? member : scope.fresh(member));
        result_ = scope.fresh("result");
        for (const std::string& name : names_)
            scope.reserve(name);
        scope.reserve(name_);
        for (const Operand& operand : operands_)
            deduced_.push_back(is_deduced(operand) ? scope.fresh("Given_" + operand.label) : "");
        for (std::size_t i = 0; i < kernel_.instances.front().type_arguments.size(); ++i)
            variables_.push_back(scope.fresh("T"));
        options_ = scope.fresh("options");
        call_ = scope.fresh("call");
    }

    bool is_returned(const Operand& operand) const {
        return operand.is_result && (!into_ || operand.kind == Kind::Scalar);
    }

    bool is_deduced(const Operand& operand) const {
        return operand.is_generic() && !is_returned(operand);
    }

    std::string element_type(const Operand& operand) const {
        return operand.is_generic() ? variables_[operand.type_variable]
                                    : c_type(operand.scalar_type());
    }

    std::string owned_type(const Operand& operand) const {
        if (operand.kind == Kind::Records)
            return space_.shape_of(operand).arrays;
        return operand.kind == Kind::Array ? "kiln::Array<" + element_type(operand) + ">"
                                           : element_type(operand);
    }

    std::string borrowed_type(const Operand& operand) const {
        const bool written = operand.is_result || operand.port().is_mut;
        if (operand.kind == Kind::Records)
            return (written ? "kiln::MutRecords<" : "kiln::Records<") +
                   space_.shape_of(operand).layout + ">";
        if (operand.kind == Kind::Array)
            return (written ? "kiln::Out<" : "kiln::In<") + element_type(operand) + ">";
        return element_type(operand);
    }

    std::string return_type() const {
        if (!result_struct_.empty())
            return result_struct_ +
                   (variables_.empty() ? "" : "<" + llvm::join(variables_, ", ") + ">");
        return !operands_.empty() && is_returned(operands_.back()) ? owned_type(operands_.back())
                                                                   : "void";
    }

    void write_result_struct(Writer& out) const {
        if (result_struct_.empty())
            return;
        out.line();
        if (!variables_.empty())
            out.line("template <class " + llvm::join(variables_, ", class ") + ">");
        out.open("struct " + result_struct_ + " {");
        for (const auto& [operand, name] : llvm::zip(operands_, names_))
            if (is_returned(operand))
                out.line(owned_type(operand) + " " + name + ";");
        out.close("};");
    }

    /// The type that the guards will pick for a variable, as an expression in the deduced types.
    std::string chosen_type(int variable) const {
        Strings candidates;
        for (const ir::Signature& instance : kernel_.instances)
            if (const std::string type = c_type(instance.type_arguments[variable]);
                !llvm::is_contained(candidates, type))
                candidates.push_back(type);
        Strings uses;
        for (const auto& [operand, type] : llvm::zip(operands_, deduced_)) {
            const char* use = operand.port().is_mut ? "Writes" : "Reads";
            if (operand.type_variable == variable && !operand.is_result)
                uses.push_back(formatv("kiln::detail::{0}<{1}>",
                                       operand.kind == Kind::Scalar ? "Literal" : use, type));
        }
        return "kiln::detail::OneOf<" + llvm::join(candidates, ", ") + ">::For<" +
               llvm::join(uses, ", ") + ">";
    }

    void write_template_head(Writer& out) const {
        if (variables_.empty())
            return;
        std::string line = "template <";
        for (const std::string& type : deduced_)
            line += type.empty() ? "" : "class " + type + ", ";
        for (const auto& [variable, name] : llvm::enumerate(variables_)) {
            out.line(llvm::StringRef(line).rtrim());
            line =
                "          class " + name + " = " + chosen_type(static_cast<int>(variable)) + ",";
        }
        line.back() = '>';
        out.line(line);
    }

    Strings parameters() const {
        Strings list;
        for (const bool results : {true, false}) {
            for (const auto& [operand, name, deduced] : llvm::zip(operands_, names_, deduced_)) {
                const std::string reference = operand.kind == Kind::Array ? "&&" : "";
                if (operand.is_result == results && !is_returned(operand))
                    list.push_back(
                        (deduced.empty() ? borrowed_type(operand) : deduced + reference) + " " +
                        name);
            }
        }
        list.push_back("const kiln::Options& " + options_ + " = {}");
        return list;
    }

    std::string pass_parameter(const Operand& operand, const std::string& name) const {
        if (operand.kind == Kind::Scalar)
            return operand.is_generic() ? "kiln::rt::to_scalar(" + name + ", KILN_LITERAL)" : name;
        return (operand.is_generic() ? borrowed_type(operand) + "(" + name + ")" : name) + ".get()";
    }

    std::string pass_result(const Operand& operand, const std::string& name) const {
        const std::string place = result_struct_.empty() ? result_ : result_ + "." + name;
        if (operand.kind == Kind::Records)
            return formatv("kiln::detail::receive<{0}>({1}).get()", space_.shape_of(operand).layout,
                           place);
        if (operand.kind == Kind::Array)
            return place + ".receive()";
        if (operand.is_generic())
            return formatv("kiln::rt::Passed<{0}*>(&{1}).get()", element_type(operand), place);
        return "&" + place;
    }

    Strings arguments() const {
        Strings list;
        for (const auto& [operand, name] : llvm::zip(operands_, names_))
            list.push_back(is_returned(operand) ? pass_result(operand, name)
                                                : pass_parameter(operand, name));
        list.push_back(call_ + ".get()");
        return list;
    }

    const Namespace& space_;
    const ir::KernelInterface& kernel_;
    std::vector<Operand> operands_;
    std::string symbol_;
    bool into_;
    std::string name_;
    std::string result_struct_; // empty if there is at most one result, without a name
    Strings names_;             // per operand: a parameter, or a member of the result struct
    Strings deduced_;           // per operand: its template parameter, if it has one
    Strings variables_;
    std::string options_;
    std::string call_;
    std::string result_;
};

bool returns_arrays(const ir::KernelInterface& kernel) {
    return llvm::any_of(kernel.instances.front().results,
                        [](const ir::Port& port) { return !port.shape.empty(); });
}

} // namespace

void write_wrappers(Writer& out, const ir::ModuleInterface& module, const CNames& names) {
    Namespace space(module);
    const std::string name = namespace_name(module);
    out.line("namespace " + name + " {");
    for (const auto& [i, record] : llvm::enumerate(module.records)) {
        out.line();
        write_shape(out, *record, space.shapes[i], names.structs[i], names.split_functions[i]);
    }
    for (const auto& [i, kernel] : llvm::enumerate(module.kernels)) {
        if (kernel.is_program)
            continue;
        Wrapper(space, i, names.kernels[i], /*into=*/false).write(out);
        if (returns_arrays(kernel))
            Wrapper(space, i, names.kernels[i], /*into=*/true).write(out);
    }
    out.line();
    out.line("} // namespace " + name);
}

} // namespace kiln::codegen
