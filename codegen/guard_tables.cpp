// Flattens a signature into slots, and its extents into a list of sums and products.
#include "codegen/guard_tables.h"

#include "codegen/arguments.h"
#include "codegen/c_interface.h"
#include "ir/sharing.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <limits>

namespace kiln::codegen {
namespace {

using llvm::formatv;
using Rows = std::vector<std::string>;

std::string integer_literal(std::int64_t value) {
    return value == std::numeric_limits<std::int64_t>::min() ? "INT64_MIN" : std::to_string(value);
}

/// The guards refuse a rank past the limit before they read the axes that are left out here.
std::string axis_list(llvm::ArrayRef<std::int64_t> values) {
    values = values.take_front(KILN_MAX_RANK);
    return "{" + llvm::join(llvm::map_range(values, integer_literal), ", ") + "}";
}

std::string isa_constant(const ir::Isa& isa) {
    return "KILN_ISA_" + llvm::StringRef(isa.name).upper();
}

/// Gives every extent an entry of rt::Frame::extents.
class Formulas {
public:
    Formulas(const ir::Signature& signature, const std::vector<Operand>& operands)
        : next_entry_(static_cast<std::int64_t>(signature.symbols.size())) {
        for (const ir::SymbolSource& source : signature.symbols)
            define(source, operands);
    }

    std::int64_t entry_of(const ir::Extent& extent) {
        if (const std::optional<ir::Symbol> symbol = extent.symbol())
            return symbol->id;
        const auto known =
            llvm::find_if(derived_, [&](auto& item) { return item.first == extent; });
        if (known != derived_.end())
            return known->second;
        const std::string operation = operation_for(extent);
        add_row(next_entry_, extent.str(), operation);
        derived_.emplace_back(extent, next_entry_);
        return next_entry_++;
    }

    const Rows& rows() const { return rows_; }

private:
    void define(const ir::SymbolSource& source, const std::vector<Operand>& operands) {
        using Kind = ir::SymbolSource::Kind;
        std::string operation = "Batch";
        if (source.kind == Kind::Axis)
            operation = binding_axis(source.symbol, operands);
        else if (source.kind == Kind::Parameter)
            operation = formatv("Parameter, {0}", operands[source.parameter].first_slot);
        else if (source.kind == Kind::Quotient)
            operation = binary("Quotient", source.dividend, source.divisor);
        add_row(source.symbol.id, source.symbol.name, operation);
    }

    static std::string binding_axis(const ir::Symbol& symbol,
                                    const std::vector<Operand>& operands) {
        for (const Operand& operand : operands) {
            const auto axes =
                llvm::ArrayRef(operand.port().shape).drop_front(operand.port().batched);
            const auto* axis = llvm::find(axes, ir::Extent(symbol));
            if (axis != axes.end() && !operand.is_result)
                return formatv("Axis, {0}, {1}", operand.first_slot, axis - axes.begin());
        }
        throw std::logic_error("no parameter has the extent " + symbol.name);
    }

    /// Splits off the first term of a sum, or the last factor of a product.
    std::string operation_for(const ir::Extent& extent) {
        if (const std::optional<std::int64_t> constant = extent.constant())
            return "Constant, " + integer_literal(*constant);
        const auto& [product, coefficient] = *extent.terms().begin();
        if (extent.terms().size() == 1)
            return binary("Product", term(coefficient, llvm::ArrayRef(product).drop_back()),
                          ir::Extent(product.back()));
        ir::Extent rest;
        for (const auto& [factors, multiple] : llvm::drop_begin(extent.terms()))
            rest = rest + term(multiple, factors);
        return binary("Sum", term(coefficient, product), rest);
    }

    static ir::Extent term(std::int64_t coefficient, llvm::ArrayRef<ir::Symbol> factors) {
        return coefficient * ir::product_of(factors.vec());
    }

    std::string binary(std::string_view kind, const ir::Extent& a, const ir::Extent& b) {
        const std::int64_t first = entry_of(a);
        return formatv("{0}, {1}, {2}", kind, first, entry_of(b));
    }

    void add_row(std::int64_t entry, const std::string& text, const std::string& operation) {
        rows_.push_back(
            formatv("{0}, {1}, rt::Formula::Kind::{2}", entry, string_literal(text), operation));
    }

    std::int64_t next_entry_;
    std::vector<std::pair<ir::Extent, std::int64_t>> derived_;
    Rows rows_;
};

/// An array or a scalar is one column with no path.
std::vector<ir::Column> columns_of(const ir::Port& port) {
    if (const auto* record = std::get_if<ir::RecordPtr>(&port.element))
        return ir::columns_of(**record);
    std::vector<ir::Column> columns(1);
    columns[0].type = std::get<ir::ScalarType>(port.element);
    return columns;
}

std::string role_of(const Operand& operand) {
    if (operand.kind == Operand::Kind::Scalar)
        return operand.is_result ? "ScalarResult" : "Scalar";
    return operand.is_result ? "Result" : operand.port().is_mut ? "Mutable" : "Input";
}

/// Those for which every fast body takes a pitch.
unsigned pitched_axes(const std::vector<Bodies>& instances, int slot) {
    std::optional<unsigned> common;
    for (const Bodies& bodies : instances)
        for (const Bodies::Fast& body : bodies.fast)
            common = common.value_or(~0U) &
                     (body.pitched_axes.contains(slot) ? body.pitched_axes.at(slot) : 0);
    return common.value_or(0);
}

std::string slot_row(const Operand& operand, const ir::Column& column, unsigned pitched,
                     Formulas& formulas) {
    const ir::Port& port = operand.port();
    std::vector<std::int64_t> shape;
    for (const ir::Extent& extent : llvm::drop_begin(port.shape, port.batched ? 1 : 0))
        shape.push_back(formulas.entry_of(extent));
    for (const std::int64_t extent : column.extents)
        shape.push_back(formulas.entry_of(extent));

    const std::string name = operand.label + (column.path.empty() ? "" : ".") + column.path;
    std::string row = ".name = " + string_literal(name) + ", .role = rt::Role::" + role_of(operand);
    if (operand.is_generic())
        row += formatv(", .type_variable = {0}", operand.type_variable);
    if (port.batched)
        row += ", .batched = true";
    if (pitched != 0)
        row += formatv(", .pitched_axes = {0}", pitched);
    const bool is_field = operand.kind == Operand::Kind::Records && !operand.is_result;
    if (is_field && has_loose_fields(operand.record()))
        row += ", .is_loose = true";
    if (!shape.empty())
        row += formatv(", .rank = {0}, .shape = {1}", shape.size(), axis_list(shape));
    if (is_field)
        row += formatv(", .field = {{{0}, {1}, {2}, {3}, {4}}", operand.first_slot,
                       operand.record().size, column.offset, column.strides.size(),
                       axis_list(column.strides));
    return row;
}

/// Returns the initialiser of the field of that name, which is empty if there are no rows.
std::string write_table(Writer& out, std::string_view type, const std::string& field,
                        const std::string& suffix, const Rows& rows) {
    if (rows.empty())
        return "";
    out.open(formatv("constexpr rt::{0} {1}{2}[] = {{", type, field, suffix).str());
    for (const std::string& row : rows)
        out.line("{" + row + "},");
    out.close("};");
    return "." + field + " = " + field + suffix;
}

std::string join_fields(Rows fields) {
    std::erase(fields, "");
    return llvm::join(fields, ", ");
}

std::string write_instance(Writer& out, const std::vector<Operand>& operands, std::size_t instance,
                           const Bodies& bodies) {
    const std::string suffix = "_" + std::to_string(instance);
    Rows dtypes;
    for (const Operand& operand : operands)
        for (const ir::Column& column : columns_of(*operand.ports[instance]))
            dtypes.push_back(c_dtype(column.type));
    if (!dtypes.empty())
        out.line("constexpr kiln_dtype dtypes" + suffix + "[] = {" + join_fields(dtypes) + "};");
    Rows fast;
    for (const Bodies::Fast& body : bodies.fast)
        fast.push_back(formatv("{0}, rt::Layout::{1}, {2}", isa_constant(body.isa),
                               body.layout == ir::Layout::Columns ? "Columns" : "Structs",
                               body.function));
    return join_fields({dtypes.empty() ? "" : ".dtypes = dtypes" + suffix,
                        write_table(out, "FastBody", "fast", suffix, fast),
                        bodies.reference.empty() ? "" : ".reference = " + bodies.reference,
                        bodies.fails_after_writing ? ".fails_after_writing = true" : "",
                        bodies.is_elementwise ? ".is_elementwise = true" : ""});
}

std::string write_positions(Writer& out, const std::string& name, const std::vector<int>& list) {
    out.line(formatv("constexpr rt::i32 {0}[] = {{{1}};", name,
                     llvm::make_range(list.begin(), list.end()))
                 .str());
    return name;
}

void write_sharing(Writer& out, const ir::Signature& signature,
                   const std::vector<Operand>& operands, const SharedBodies& shared) {
    out.line("namespace on_ranks {");
    Rows fields = {".refusal = " + string_literal(shared.refusal)};
    if (shared.refusal.empty()) {
        const ir::Symbol symbol = *ir::shared_symbol(signature);
        Rows instances;
        for (const Bodies& bodies : shared.instances)
            instances.push_back(write_instance(out, operands, instances.size(), bodies));
        std::vector<int> slots;
        for (const Operand& operand : operands)
            for (int column = 0; column < slot_count(operand.port()); ++column)
                if (mentions(operand.port().shape, symbol))
                    slots.push_back(operand.first_slot + column);
        fields = {write_table(out, "Instance", "instances", "", instances),
                  ".slots = " + write_positions(out, "slots", slots),
                  ".symbol = " + std::to_string(symbol.id),
                  ".symbols = " + std::to_string(signature.symbols.size()),
                  ".partial_size = " + std::to_string(shared.partial_size)};
    }
    out.line("constexpr rt::Sharing sharing = {" + join_fields(fields) + "};");
    out.line("} // namespace on_ranks");
}

/// Returns the address of its rt::Kernel.
std::string write_half(Writer& out, const std::string& name, const std::string& space,
                       const PlanBodies::Half& half, const ir::Isa& baseline) {
    out.line("namespace " + space + " {");
    write_guard_tables(out, {name, "", "", {half.signature}}, {half.bodies}, baseline);
    out.line("} // namespace " + space);
    return "&" + space + "::kernel";
}

} // namespace

void write_guard_tables(Writer& out, const ir::KernelInterface& kernel,
                        const std::vector<Bodies>& bodies, const ir::Isa& baseline,
                        const SharedBodies* shared) {
    const ir::Signature& signature = kernel.instances.front();
    const std::vector<Operand> operands = operands_of(kernel);
    Formulas formulas(signature, operands);
    Rows slots;
    for (const Operand& operand : operands)
        for (const ir::Column& column : columns_of(operand.port()))
            slots.push_back(
                slot_row(operand, column, pitched_axes(bodies, operand.first_slot), formulas));
    Rows instances;
    for (std::size_t i = 0; i < kernel.instances.size(); ++i)
        instances.push_back(write_instance(out, operands, i, bodies[i]));

    if (shared != nullptr)
        write_sharing(out, signature, operands, *shared);

    const std::size_t variables = signature.type_arguments.size();
    const Rows fields = {".name = " + string_literal(kernel.name),
                         ".baseline = " + isa_constant(baseline),
                         write_table(out, "Instance", "instances", "", instances),
                         write_table(out, "Slot", "slots", "", slots),
                         write_table(out, "Formula", "formulas", "", formulas.rows()),
                         variables == 0 ? "" : ".type_variables = " + std::to_string(variables),
                         signature.broadcasts ? "" : ".broadcasts = false",
                         kernel.is_program ? ".is_program = true" : "",
                         baseline.id == KILN_ISA_CUDA ? ".device = &rt::cuda::gpu" : "",
                         shared != nullptr ? ".has_sharing = true, .sharing = &on_ranks::sharing"
                                           : ""};
    out.open("constexpr rt::Kernel kernel = {");
    for (const std::string& field : fields)
        if (!field.empty())
            out.line(field + ",");
    out.close("};");
}

void write_plan_tables(Writer& out, const ir::KernelInterface& kernel,
                       const std::vector<PlanBodies>& instances, const ir::Isa& baseline) {
    std::vector<int> fixed;
    int first_state = 0;
    for (const Operand& operand : operands_of(kernel)) {
        for (int column = 0; !operand.is_result && column < slot_count(operand.port()); ++column) {
            if (operand.is_fixed())
                fixed.push_back(operand.first_slot + column);
            else
                ++first_state;
        }
    }
    Rows rows;
    for (const auto& [prepare, run, panels] : instances) {
        const std::string suffix = "_" + std::to_string(rows.size());
        rows.push_back(join_fields(
            {write_half(out, kernel.name, "prepare" + suffix, prepare, baseline),
             write_half(out, kernel.name, "run" + suffix, run, baseline),
             std::to_string(first_state), std::to_string(prepare.signature.results.size()),
             panels.empty() ? "" : write_positions(out, "panels" + suffix, panels)}));
    }
    write_positions(out, "fixed_slots", fixed);
    write_table(out, "Halves", "halves", "", rows);
    out.line("constexpr rt::PlanTable plan = {&kernel, fixed_slots, halves};");
}

} // namespace kiln::codegen
