#include "frontend/lower/functions.h"

#include "frontend/limits.h"
#include "frontend/lower/arrays.h"
#include "frontend/lower/names.h"
#include "frontend/lower/statements.h"

namespace kiln::frontend {

std::vector<TypeArguments> instances_of(Context& cx, const ast::Function& function) {
    std::vector<TypeArguments> instances = {{}};
    for (const ast::TypeVariable& variable : function.type_variables) {
        std::vector<TypeArguments> extended;
        for (const TypeArguments& instance : instances) {
            for (const ast::Name& choice : variable.choices) {
                const std::optional<ScalarType> type = ir::scalar_type_named(choice.text);
                cx.at(type ? variable.name.location : choice.location);
                if (!type)
                    cx.fail("unknown-type", quote(choice.text) + " is not a scalar type");
                if (!extended.emplace_back(instance).emplace(variable.name.text, *type).second)
                    cx.fail("duplicate-name", quote(variable.name.text) + " is declared twice");
                if (extended.size() > max_instances)
                    cx.fail("too-large", "a function has at most " + std::to_string(max_instances) +
                                             " combinations of types");
            }
        }
        instances = std::move(extended);
    }
    return instances;
}

bool is_single(const ast::Port& port) {
    return !port.type.batched && port.type.extents.empty();
}

bool is_used_in_extents(const ast::Function& function, const std::string& name) {
    bool used = false;
    for (const auto* ports : {&function.parameters, &function.results})
        for (const ast::Port& port : *ports)
            for (const ast::Expr& extent : port.type.extents)
                for_each_subexpression(*extent, [&](const ast::Expression& part) {
                    const auto* reference = part.as<ast::Reference>();
                    used = used || (reference != nullptr && reference->name == name);
                });
    return used;
}

void bind_extent_name(Context& cx, const ast::Expression& extent,
                      llvm::function_ref<ir::Extent(const std::string&)> value) {
    const auto* name = uncommented(extent).as<ast::Reference>();
    if (name == nullptr || names_a_value(cx, name->name))
        return;
    const ir::Extent bound = value(name->name);
    cx.declare({name->name, extent.location}, Variable::Kind::Constant,
               Scalar{cx.builder.extent(bound), true, Bounds{bound, bound}});
}

Variable& declare_parameter(Context& cx, const ast::Port& parameter, const Operand& value) {
    if (parameter.is_mut)
        return cx.declare(parameter.name, Variable::Kind::Mutable, as_variable(cx, value));
    return cx.declare(parameter.name, Variable::Kind::Parameter, keep(cx, value));
}

Operands lower_function_body(Context& cx, const std::vector<Type>& result_types) {
    Frame& frame = *cx.frame;
    const ast::Function& function = *frame.function;
    const llvm::SaveAndRestore contract(
        cx.builder.relaxed, function.is_kernel ? function.fastmath : cx.builder.relaxed);
    frame.returned = &frame.add({"", Variable::Kind::Mutable, typed(Value::boolean(false))});
    for (const Type& type : result_types)
        frame.results.push_back(&frame.add({"", Variable::Kind::Mutable, undefined(cx, type)}));

    lower_block(cx, function.body);

    cx.at(function.end);
    if (!result_types.empty() && !always_leaves(function.body, false))
        cx.fail("missing-return", quote(function.name.text) + " can end without returning a value",
                "end it with `return`; the last expression is not returned by itself");
    Operands results;
    for (const Variable* result : frame.results)
        results.push_back(result->value);
    return results;
}

} // namespace kiln::frontend
