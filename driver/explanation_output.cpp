// An Explanation for people and for tools.
#include "driver/explanation.h"
#include "kiln/abi/paths.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

namespace kiln::driver {
namespace {

using std::to_string;

std::string lines_text(const std::vector<int>& lines) {
    std::string text = lines.size() == 1 ? "line " : "lines ";
    for (const int& line : lines)
        text += (&line == lines.data() ? "" : ", ") + to_string(line);
    return text;
}

template <class T>
void write_list(llvm::json::OStream& json, llvm::StringRef key, const std::vector<T>& list) {
    json.attribute(key, llvm::json::Array(list));
}

void write_loop(llvm::json::OStream& json, const Explanation::Loop& loop) {
    write_list(json, "ops", loop.ops);
    write_list(json, "lines", loop.lines);
    json.attribute("vectorized", loop.lanes != 0);
    json.attribute("threaded", loop.threaded);
    json.attribute("lanes", std::max(loop.lanes, 1));
    json.attribute("vectors", std::max(loop.vectors, 1));
    json.attribute("order", loop.order);
    if (!loop.sharing.empty())
        json.attribute("sharing", loop.sharing);
}

void write_work(llvm::json::OStream& json, const Explanation& kernel) {
    json.attributeArray("loops", [&] {
        for (const Explanation::Loop& loop : kernel.loops)
            json.object([&] { write_loop(json, loop); });
    });
    json.attributeArray("temporaries", [&] {
        for (const Explanation::Temporary& temporary : kernel.temporaries)
            json.value(llvm::json::Object{
                {"name", temporary.name}, {"type", temporary.type}, {"line", temporary.line}});
    });
    write_list(json, "notes", kernel.notes);
    if (!kernel.communication.empty())
        write_list(json, "communication", kernel.communication);
    if (!kernel.refusal.empty())
        json.attribute("refusal", kernel.refusal);
}

void write_plan(llvm::json::OStream& json, const PlanExplanation& plan) {
    json.attributeObject("prepare", [&] { write_work(json, plan.prepare); });
    json.attributeArray("state", [&] {
        for (const PlanExplanation::Kept& kept : plan.state)
            json.value(llvm::json::Object{{"name", kept.name},
                                          {"type", kept.type},
                                          {"bytes", kept.bytes},
                                          {"packed", kept.is_panels}});
    });
    json.attributeObject("run", [&] { write_work(json, plan.run); });
}

void write_kernel(llvm::json::OStream& json, const KernelExplanation& kernel) {
    json.attribute("name", kernel.direct.name);
    write_list(json, "types", kernel.direct.type_arguments);
    write_work(json, kernel.direct);
    if (const std::optional<PlanExplanation>& plan = kernel.plan)
        json.attributeObject("plan", [&] { write_plan(json, *plan); });
}

std::vector<rt::PathInfo> paths_on(std::string_view isa) {
    if (isa != ir::cuda_isa.name)
        return {std::from_range, rt::paths};
    rt::PathInfo staged = rt::staged_path;
    staged.condition = "the arguments are valid";
    staged.estimate = "0";
    return {rt::fast_path, staged};
}

void write_paths(llvm::json::OStream& json, std::string_view isa) {
    for (const rt::PathInfo& path : paths_on(isa))
        json.value(llvm::json::Object{{"name", path.name},
                                      {"priority", path.priority},
                                      {"condition", path.condition},
                                      {"bytes", path.estimate}});
}

/// What follows a heading: a count, and then a line or two for each item.
std::string work_text(const Explanation& work, const std::string& indent) {
    std::string text = to_string(work.loops.size()) +
                       (work.loops.size() == 1 ? " loop" : " loops") +
                       (work.temporaries.empty() ? ", no temporaries\n" : "\n");
    for (int number = 0; const Explanation::Loop& loop : work.loops)
        text += indent + "loop " + to_string(++number) + ": " + loop_text(loop, indent);
    for (const auto& [name, type, line] : work.temporaries)
        text += indent + "temporary: " + (name.empty() ? "" : name + ", ") + type + " (line " +
                to_string(line) + ")\n";
    for (const std::string& note : work.notes)
        text += indent + "note: " + note + "\n";
    for (const std::string& step : work.communication)
        text += indent + "ranks: " + step + "\n";
    return text + (work.refusal.empty() ? "" : indent + "ranks: " + work.refusal + "\n");
}

std::string plan_text(const PlanExplanation& plan) {
    std::string text = "  its plan runs once: " + work_text(plan.prepare, "    ");
    for (const auto& [name, type, bytes, is_panels] : plan.state)
        text += "  its plan keeps: " + name + ", " + type + ", " + bytes + " bytes" +
                (is_panels ? ", packed in panels if the memory budget allows\n" : "\n");
    return text + "  its plan runs per call: " + work_text(plan.run, "    ");
}

std::string paths_text(std::string_view isa) {
    std::string text = "paths, of which a call takes the first that applies and fits the budget:\n";
    for (const rt::PathInfo& path : paths_on(isa))
        text += "  " + std::string(path.name) + " (priority " + to_string(path.priority) +
                "): " + path.condition + "\n    optional bytes: " + path.estimate + "\n";
    return text;
}

} // namespace

std::string loop_text(const Explanation::Loop& loop, const std::string& indent) {
    std::vector<std::string> facts;
    if (!loop.sharing.empty())
        facts.push_back(loop.sharing);
    else if (loop.lanes == 0)
        facts.emplace_back("scalar");
    else
        facts.push_back("vectorised, " + to_string(loop.lanes) + " lanes" +
                        (loop.vectors > 1 ? " x " + to_string(loop.vectors) + " vectors" : ""));
    if (loop.sharing.empty())
        facts.emplace_back(loop.threaded ? "threaded when large" : "one thread");
    if (loop.order != "any")
        facts.push_back(loop.order + " order");
    if (loop.holds_steps)
        facts.emplace_back("inner loops run in registers");
    if (loop.is_repeated)
        facts.emplace_back("repeated by an outer loop");
    return llvm::join(loop.ops, " + ") + (loop.ops.size() > 1 ? ", fused (" : " (") +
           lines_text(loop.lines) + ")" + (loop.count.empty() ? "" : " over [" + loop.count + "]") +
           "\n  " + indent + llvm::join(facts, "; ") + "\n";
}

std::string to_text(const std::vector<KernelExplanation>& kernels, std::string_view isa) {
    std::string text;
    for (const auto& [direct, plan] : kernels) {
        text += direct.name;
        if (!direct.type_arguments.empty())
            text += "<" + llvm::join(direct.type_arguments, ", ") + ">";
        text += " on " + std::string(isa) + ": " + work_text(direct, "  ") +
                (plan ? plan_text(*plan) : "") + "\n";
    }
    return kernels.empty() ? "" : text + paths_text(isa);
}

std::string to_json(const std::vector<KernelExplanation>& kernels, std::string_view isa) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::json::OStream json(stream, 2);
    json.object([&] {
        json.attribute("isa", llvm::StringRef(isa));
        json.attributeArray("kernels", [&] {
            for (const KernelExplanation& kernel : kernels)
                json.object([&] { write_kernel(json, kernel); });
        });
        json.attributeArray("paths", [&] { write_paths(json, isa); });
    });
    return text + "\n";
}

} // namespace kiln::driver
