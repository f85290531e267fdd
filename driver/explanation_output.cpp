// An Explanation for people and for tools.
#include "driver/explanation.h"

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

std::string loop_text(const Explanation::Loop& loop) {
    std::vector<std::string> facts;
    if (loop.lanes == 0)
        facts.emplace_back("scalar");
    else
        facts.push_back("vectorised, " + to_string(loop.lanes) + " lanes" +
                        (loop.vectors > 1 ? " x " + to_string(loop.vectors) + " vectors" : ""));
    facts.emplace_back(loop.threaded ? "threaded when large" : "one thread");
    if (loop.order != "any")
        facts.push_back(loop.order + " order");
    if (loop.holds_steps)
        facts.emplace_back("inner loops run in registers");
    if (loop.is_repeated)
        facts.emplace_back("repeated by an outer loop");
    return llvm::join(loop.ops, " + ") + (loop.ops.size() > 1 ? ", fused (" : " (") +
           lines_text(loop.lines) + ")" + (loop.count.empty() ? "" : " over [" + loop.count + "]") +
           "\n    " + llvm::join(facts, "; ") + "\n";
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
}

void write_kernel(llvm::json::OStream& json, const Explanation& kernel) {
    json.attribute("name", kernel.name);
    write_list(json, "types", kernel.type_arguments);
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
}

} // namespace

std::string to_text(const std::vector<Explanation>& kernels, std::string_view isa) {
    std::string text;
    for (const Explanation& kernel : kernels) {
        text += (text.empty() ? "" : "\n") + kernel.name;
        if (!kernel.type_arguments.empty())
            text += "<" + llvm::join(kernel.type_arguments, ", ") + ">";
        text += " on " + std::string(isa) + ": " + to_string(kernel.loops.size()) +
                (kernel.loops.size() == 1 ? " loop" : " loops") +
                (kernel.temporaries.empty() ? ", no temporaries\n" : "\n");
        for (int number = 0; const Explanation::Loop& loop : kernel.loops)
            text += "  loop " + to_string(++number) + ": " + loop_text(loop);
        for (const auto& [name, type, line] : kernel.temporaries)
            text += "  temporary: " + (name.empty() ? "" : name + ", ") + type + " (line " +
                    to_string(line) + ")\n";
        for (const std::string& note : kernel.notes)
            text += "  note: " + note + "\n";
    }
    return text;
}

std::string to_json(const std::vector<Explanation>& kernels, std::string_view isa) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::json::OStream json(stream, 2);
    json.object([&] {
        json.attribute("isa", llvm::StringRef(isa));
        json.attributeArray("kernels", [&] {
            for (const Explanation& kernel : kernels)
                json.object([&] { write_kernel(json, kernel); });
        });
    });
    return text + "\n";
}

} // namespace kiln::driver
