#include "driver/commands/kernel_call.h"

#include "driver/commands/common.h"
#include "driver/values/json.h"
#include "driver/values/npy.h"

#include <llvm/ADT/StringExtras.h>

namespace kiln::driver {
namespace {

Value read_argument(const std::string& text, const ir::KernelInterface& kernel, std::size_t index) {
    const ir::Port& parameter = kernel.instances.front().parameters[index];
    const llvm::StringRef path = text;
    if (path.ends_with_insensitive(".npy") || path.ends_with_insensitive(".npz"))
        return read_npy(text, parameter);
    if (path.ends_with_insensitive(".json"))
        return read_json(read_file(text)->getMemBufferRef().getBuffer(), text, kernel, index);
    try {
        return read_json(text, "the value of " + parameter.name + " is no .npy or .json file, and",
                         kernel, index);
    } catch (const Failure& failure) {
        const bool has_records = record_of(parameter) != nullptr;
        if (failure.status() != ExitStatus::Usage && !has_records)
            throw;
        throw Failure(failure.status(), std::string(failure.what()) + "\nhint: write it as in '" +
                                            parameter.name +
                                            (has_records               ? R"(={"x": [1, 2]}')"
                                             : parameter.shape.empty() ? "=1.5'"
                                                                       : "=[1, 2]'"));
    }
}

bool is_extent(const ir::KernelInterface& kernel, llvm::StringRef name) {
    return llvm::any_of(kernel.instances.front().symbols,
                        [&](const ir::SymbolSource& source) { return source.symbol.name == name; });
}

/// A slot of a .uir file that is given no argument.
Value initial_slot(const ir::Port& slot, const ir::Values& data) {
    const auto type = std::get<ir::ScalarType>(slot.element);
    const std::int64_t length = slot.shape[0].constant().value_or(0);
    Value value;
    char* bytes = value.allocate(length * size_of(type));
    value.arrays = {make_array(bytes, dtype_of(type), {length}, {size_of(type)}, slot.name)};
    for (const auto [i, element] : llvm::enumerate(data)) {
        kiln_scalar number = {};
        if (is_float(type))
            number.value.f = element.as_real();
        else
            number.value.i = element.as_integer();
        store(bytes + i * size_of(type), dtype_of(type), number);
    }
    return value;
}

ir::Layout layout_of(const ir::Signature& signature, const std::vector<Value>& arguments) {
    ir::Layout layout = ir::Layout::Columns;
    for (const auto [parameter, argument] : llvm::zip_equal(signature.parameters, arguments)) {
        if (argument.is_structs)
            layout = ir::Layout::Structs;
        else if (record_of(parameter) != nullptr)
            return ir::Layout::Columns;
    }
    return layout;
}

std::vector<std::string> source_for_call(const Compilation& compilation, std::size_t kernel,
                                         const std::vector<Value>& arguments,
                                         kiln_dispatch dispatch) {
    CodeOptions code = code_for_call(compilation.interface(), kernel, dispatch);
    code.layouts = {
        layout_of(compilation.interface().kernels[kernel].instances.front(), arguments)};
    return compilation.cpp_parts(code);
}

} // namespace

std::string kernel_list(const ir::ModuleInterface& module) {
    std::vector<std::string> names;
    for (const ir::KernelInterface& kernel : module.kernels)
        if (!kernel.is_program)
            names.push_back(kernel.name);
    return names.empty() ? "it has no kernels" : "its kernels are " + llvm::join(names, ", ");
}

std::optional<std::size_t> named_kernel(const CallOptions& options,
                                        const Compilation& compilation) {
    if (!options.kernel)
        return compilation.slot_data() != nullptr ? std::optional<std::size_t>(0) : std::nullopt;
    const ir::ModuleInterface& module = compilation.interface();
    for (const auto [index, kernel] : llvm::enumerate(module.kernels))
        if (kernel.name == *options.kernel && !kernel.is_program)
            return index;
    usage_error(options.file + " has no kernel '" + *options.kernel + "'; " + kernel_list(module) +
                "\nhint: only a `kernel` can be called, and a `fn` cannot");
}

std::vector<std::string> match_arguments(const CallOptions& options, const Compilation& compilation,
                                         std::size_t index) {
    const ir::KernelInterface& kernel = compilation.interface().kernels[index];
    const auto fail = [&](const std::string& cause, const std::string& hint = "") {
        usage_error(cause + "\n  " + kernel.declaration + (hint.empty() ? "" : "\nhint: " + hint));
    };
    const std::vector<ir::Port>& parameters = kernel.instances.front().parameters;
    std::vector<std::string> values(parameters.size());
    for (const std::string& argument : options.arguments) {
        const auto [name, value] = llvm::StringRef(argument).split('=');
        const auto parameter = std::ranges::find(parameters, name.str(), &ir::Port::name);
        if (value.empty())
            fail("expected NAME=VALUE, received '" + argument + "'",
                 "quote a value that has spaces: 'x=[1, 2]'");
        if (parameter == parameters.end())
            fail(kernel.name + " has no parameter '" + name.str() + "'",
                 is_extent(kernel, name) ? "an extent comes from the arrays that are passed" : "");
        if (!std::exchange(values[parameter - parameters.begin()], value).empty())
            fail("the argument '" + name.str() + "' is given twice");
    }
    std::vector<std::string> missing;
    for (const auto [parameter, value] : llvm::zip_equal(parameters, values))
        if (value.empty())
            missing.push_back("'" + parameter.name + "'");
    if (!missing.empty() && compilation.slot_data() == nullptr)
        fail(kernel.name + " needs a value for " + llvm::join(missing, ", "));
    return values;
}

std::vector<Value> read_arguments(const Compilation& compilation, std::size_t index,
                                  const std::vector<std::string>& texts) {
    const ir::KernelInterface& kernel = compilation.interface().kernels[index];
    const std::vector<ir::Values>* slots = compilation.slot_data();
    std::vector<Value> values;
    for (const auto [parameter, text] : llvm::enumerate(texts))
        values.push_back(
            text.empty() && slots != nullptr
                ? initial_slot(kernel.instances.front().parameters[parameter], (*slots)[parameter])
                : read_argument(text, kernel, parameter));
    return values;
}

KernelCall::KernelCall(const Compilation& compilation, std::size_t index,
                       std::vector<Value> arguments, kiln_dispatch dispatch)
    : module_(source_for_call(compilation, index, arguments, dispatch)),
      values_(std::move(arguments)) {
    for (const ir::Port& result : compilation.interface().kernels[index].instances.front().results)
        values_.emplace_back().arrays.resize(result.shape.empty() ? 0 : ir::slot_count(result));
    slots_ = slots_of(values_);
}

void KernelCall::invoke(kiln_call& record) {
    if (module_->invoke(0, slots_.data(), &record) != KILN_OK)
        throw Failure(ExitStatus::KernelFailed, record.message);
}

} // namespace kiln::driver
