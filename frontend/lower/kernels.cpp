#include "frontend/lower/kernels.h"

#include "frontend/lower/lengths.h"
#include "frontend/lower/statements.h"
#include "frontend/lower/types.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

using Source = ir::SymbolSource::Kind;

/// Declares what extents may name: `...`, integer parameters, and the axes of array parameters.
void declare_symbols(Context& cx, const ast::Function& function) {
    ExtentFacts& extents = cx.extents;
    for (int i = 0; const ast::Port& parameter : function.parameters) {
        const std::string& name = parameter.name.text;
        if (parameter.type.batched && !cx.frame->batch) {
            const ir::Extent batch = extents.add_symbol("...", {{}, Source::Batch, 0, {}, {}});
            extents.assume_nonnegative(batch);
            cx.frame->batch = {batch};
        }
        const std::optional<ScalarType> type = find_scalar_type(cx, parameter.type.element.text);
        if (type && is_single(parameter) && is_used_in_extents(function, name)) {
            Scalar placeholder = typed(Value(ir::Type::scalar(*type)));
            if (is_integer(*type)) {
                const ir::Extent symbol =
                    extents.add_symbol(name, {{}, Source::Parameter, i, {}, {}});
                placeholder.bounds = Bounds{symbol, symbol};
            }
            cx.frame->add({name, Variable::Kind::Parameter, placeholder});
        }
        ++i;
    }
    for (const ast::Port& parameter : function.parameters)
        for (const ast::Expr& extent : parameter.type.extents)
            bind_extent_name(cx, *extent, [&](const std::string& name) {
                return extents.add_symbol(name, {{}, Source::Axis, 0, {}, {}});
            });
}

ir::Port resolve_port(Context& cx, const ast::Port& port) {
    const Type type = resolve_type(cx, port.type);
    const bool is_kernel = cx.frame->function->is_kernel;
    cx.at(port.type.element.location);
    if (is_kernel && is_single(port) && std::holds_alternative<ir::RecordPtr>(type.element))
        cx.fail("bad-port", "a kernel takes and returns records only as arrays",
                "write `" + type.str() + "[n]`, or make this a fn");
    if (is_kernel && is_single(port) && port.is_mut)
        cx.fail("bad-port", "a scalar parameter of a kernel cannot be `mut`",
                "return its new value");
    if (const auto* record = std::get_if<ir::RecordPtr>(&type.element);
        is_kernel && record != nullptr)
        for (const ir::Column& column : ir::columns_of(**record))
            check_axes(cx, ir::join(type.shape, {column.extents.begin(), column.extents.end()}));
    return {port.name.text, type.element,
            type.shape,     port.type.batched,
            port.is_mut,    cx.frame->type_arguments.contains(port.type.element.text),
            port.is_fixed};
}

bool resolve_ports(Context& cx, const std::vector<ast::Port>& syntax,
                   std::vector<ir::Port>& ports) {
    for (const ast::Port& port : syntax) {
        cx.recovering([&] {
            cx.at(port.name.location);
            if (!port.name.text.empty() &&
                std::ranges::contains(ports, port.name.text, &ir::Port::name))
                cx.fail("duplicate-name", quote(port.name.text) + " is declared twice");
            ports.push_back(resolve_port(cx, port));
        });
    }
    return ports.size() == syntax.size();
}

bool define_signature(Context& cx, const ast::Function& function) {
    const llvm::SaveAndRestore defining(cx.extents.defining_signature, true);
    const BlockScope scope(*cx.frame);
    ir::Signature& signature = cx.extents.signature;
    for (const ast::TypeVariable& variable : function.type_variables)
        signature.type_arguments.push_back(cx.frame->type_arguments.at(variable.name.text));
    cx.builder.open();
    declare_symbols(cx, function);
    const bool has_parameters = resolve_ports(cx, function.parameters, signature.parameters);
    const bool has_results = resolve_ports(cx, function.results, signature.results);
    cx.builder.close();
    return has_parameters && has_results;
}

/// Returns the `mut` ones.
std::vector<const Variable*> declare_parameters(Context& cx, const ast::Function& function,
                                                std::span<const Value> leaves) {
    const ir::Signature& signature = cx.extents.signature;
    Operands values;
    for (const ir::Port& port : signature.parameters)
        values.push_back(from_leaves({port.element, port.shape}, leaves));
    for (const ir::SymbolSource& source : signature.symbols) {
        const ir::Extent extent(source.symbol);
        if (source.kind == Source::Parameter)
            std::get<Scalar>(values[source.parameter].kind).bounds = Bounds{extent, extent};
        else if (source.kind == Source::Axis)
            cx.frame->add({source.symbol.name, Variable::Kind::Constant,
                           Scalar{cx.builder.extent(extent), true, Bounds{extent, extent}}});
    }
    std::vector<const Variable*> mutables;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const Variable& variable = declare_parameter(cx, function.parameters[i], values[i]);
        if (function.parameters[i].is_mut)
            mutables.push_back(&variable);
    }
    return mutables;
}

} // namespace

std::optional<ir::Function> lower_kernel(Context& cx, const SourceFile& file,
                                         const ast::Function& function,
                                         const TypeArguments& type_arguments) {
    Frame frame(file, &function);
    frame.type_arguments = type_arguments;
    const llvm::SaveAndRestore in_frame(cx.frame, &frame);
    cx.in_progress.push_back(&function);
    if (!define_signature(cx, function))
        return std::nullopt;

    Values inputs;
    for (const ir::Leaf& leaf : ir::leaves_of(cx.extents.signature))
        if (leaf.role != ir::Leaf::Role::Result)
            inputs.emplace_back(leaf.type, leaf.name);
    std::vector<Type> result_types;
    for (const ir::Port& port : cx.extents.signature.results)
        result_types.push_back({port.element, port.shape});

    cx.at(function.name.location);
    cx.builder.open(inputs);
    cx.extents.inputs.insert(inputs.begin(), inputs.end());
    Group outputs;
    cx.recovering([&] {
        const std::vector<const Variable*> mutables = declare_parameters(cx, function, inputs);
        const Group results{{}, lower_function_body(cx, result_types)};
        for (const Variable* variable : mutables)
            outputs.members.push_back(variable->value);
        outputs.members.emplace_back(results);
    });
    return ir::Function{function.name.text, function.name.location, cx.extents.signature,
                        ir::Function::Level::Array, cx.builder.close(values_of(outputs))};
}

ir::Function lower_program(Context& cx, const SourceFile& file) {
    Frame frame(file, nullptr);
    const llvm::SaveAndRestore in_frame(cx.frame, &frame);
    cx.in_progress.push_back(&file);
    cx.at(file.syntax.start);
    cx.builder.open();
    for (const ast::Shape& shape : file.syntax.shapes)
        cx.recovering([&] { resolve_element(cx, shape.name); });
    cx.recovering([&] { lower_block(cx, file.syntax.statements); });
    return {"main", file.syntax.start, {}, ir::Function::Level::Array, cx.builder.close()};
}

} // namespace kiln::frontend
