// Builds the manifest's JSON.
#include "codegen/manifest.h"

#include "codegen/c_interface.h"
#include "kiln/abi/paths.h"

#include <nlohmann/json.hpp>

namespace kiln::codegen {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

Json text_or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

/// A dtype's name, or a record's position.
Json element_json(const ir::ModuleInterface& module, const ir::Element& element) {
    const auto* record = std::get_if<ir::RecordPtr>(&element);
    return record != nullptr ? Json(position_of(module, **record)) : Json(name_of(element));
}

Json record_json(const ir::ModuleInterface& module, const ir::Record& record) {
    Json members = Json::array();
    for (const ir::Member& member : record.members)
        members.push_back({{"name", member.name},
                           {"element", element_json(module, member.element)},
                           {"extents", member.extents},
                           {"offset", member.offset}});
    Json columns = Json::array();
    for (const ir::Column& column : columns_of(record))
        columns.push_back({{"path", column.path},
                           {"dtype", name_of(column.type)},
                           {"extents", column.extents},
                           {"strides", column.strides},
                           {"offset", column.offset}});
    return {{"name", record.name},
            {"size", record.size},
            {"alignment", record.alignment},
            {"host_type", text_or_null(record.host_type)},
            {"host_header", text_or_null(record.host_header)},
            {"members", members},
            {"columns", columns}};
}

Json operand_json(const ir::ModuleInterface& module, const Operand& operand) {
    constexpr std::array kinds = {"scalar", "array", "records"};
    const ir::Port& port = operand.port();
    Json shape = Json::array();
    for (const ir::Extent& extent : port.shape)
        shape.push_back(port.batched && shape.empty() ? "..." : extent.str());
    return {{"name", text_or_null(port.name)},
            {"kind", kinds[static_cast<std::size_t>(operand.kind)]},
            {"element", operand.is_generic() ? Json() : element_json(module, port.element)},
            {"type_variable", operand.is_generic() ? Json(operand.type_variable) : Json()},
            {"shape", shape},
            {"mut", port.is_mut},
            {"fixed", operand.is_fixed()},
            {"slot", operand.first_slot}};
}

Json plan_json(const PlanNames& plan) {
    if (plan.type.empty())
        return {};
    return {{"type", plan.type},
            {"create", plan.create},
            {"run", plan.run},
            {"bytes", plan.bytes},
            {"destroy", plan.destroy}};
}

Json paths_json() {
    Json list = Json::array();
    for (const rt::PathInfo& path : rt::paths)
        list.push_back({{"name", path.name},
                        {"priority", path.priority},
                        {"condition", path.condition},
                        {"bytes", path.estimate}});
    return list;
}

Json kernel_json(const ir::ModuleInterface& module, const ir::KernelInterface& kernel,
                 const std::string& symbol, const PlanNames& plan) {
    Json parameters = Json::array();
    Json results = Json::array();
    for (const Operand& operand : operands_of(kernel))
        (operand.is_result ? results : parameters).push_back(operand_json(module, operand));
    Json instances = Json::array();
    for (const ir::Signature& instance : kernel.instances) {
        Json& types = instances.emplace_back(Json::array());
        for (const ir::ScalarType type : instance.type_arguments)
            types.push_back(name_of(type));
    }
    return {{"name", kernel.name},
            {"symbol", text_or_null(symbol)},
            {"declaration", kernel.declaration},
            {"doc", kernel.doc},
            {"is_program", kernel.is_program},
            {"broadcasts", kernel.instances.front().broadcasts},
            {"instances", instances},
            {"parameters", parameters},
            {"results", results},
            {"plan", plan_json(plan)}};
}

Json module_json(const ir::ModuleInterface& module, const BuildFacts& build) {
    const CNames names(module);
    Json records = Json::array();
    for (const ir::RecordPtr& record : module.records)
        records.push_back(record_json(module, *record));
    Json kernels = Json::array();
    for (std::size_t i = 0; i < module.kernels.size(); ++i) {
        kernels.push_back(kernel_json(module, module.kernels[i], names.kernels[i], names.plans[i]));
        kernels.back()["brief_extent"] = i < build.brief.size() ? build.brief[i] : 0;
    }
    Json manifest = {{"format_version", format_version},
                     {"abi_version", KILN_ABI_VERSION},
                     {"module", module.name},
                     {"symbol", names.module_function},
                     {"plans_symbol", text_or_null(names.plans_function)},
                     {"paths", paths_json()},
                     {"records", records},
                     {"kernels", kernels}};
    if (build.is_for_cuda)
        manifest["device"] = ir::cuda_isa.name;
    if (build.is_distributed)
        manifest["mpi"] = true;
    return manifest;
}

std::string print(const Json& manifest, int indent) {
    // A file's name need not be UTF-8.
    return manifest.dump(indent, ' ', false, Json::error_handler_t::replace);
}

} // namespace

std::string print_manifest(const ir::ModuleInterface& module, const BuildFacts& build) {
    return print(module_json(module, build), 2) + "\n";
}

std::string print_compact_manifest(const ir::ModuleInterface& module, const BuildFacts& build) {
    return print(module_json(module, build), -1);
}

} // namespace kiln::codegen
