#include "codegen/parts.h"

#include "codegen/text.h"

#include <algorithm>
#include <cmath>

namespace kiln::codegen {
namespace {

/// Each file reads the primitives again, so their number grows only with the root of the effort.
std::int64_t parts_for(std::int64_t effort) {
    constexpr double unit = 2000;
    constexpr double most = 8;
    return static_cast<std::int64_t>(
        std::clamp(std::sqrt(static_cast<double>(effort) / unit), 1.0, most));
}

std::string section_for(const ir::Isa& isa, const std::string& bodies, bool needs_primitives) {
    const std::string name(isa.name);
    std::string text = "\nnamespace " + name + " {\nusing namespace kiln::rt;\n";
    if (needs_primitives)
        text += "#define KILN_VECTOR_BYTES " + std::to_string(isa.vector_bytes) +
                "\n#include \"kiln/primitives/all.h\"\n#undef KILN_VECTOR_BYTES\n";
    text += "\nnamespace kernels {\n" + bodies + "\n} // namespace kernels\n} // namespace " +
            name + "\n";
    return isa.features.empty() ? text
                                : "\nKILN_BEGIN_TARGET(" + string_literal(isa.features) + ")" +
                                      text + "KILN_END_TARGET\n";
}

/// The function through which the entry points reach a body in another file.
std::string link_of(const PrintedBody& body) {
    return "kiln_body_" + std::string(body.isa.name) + "_" + body.name;
}

std::string link_declaration(const PrintedBody& body) {
    return "extern \"C\" [[gnu::visibility(\"hidden\")]] kiln_status " + link_of(body) +
           "(const kiln::rt::Frame& frame)";
}

std::string file_of(std::span<const PrintedBody> own, std::span<const PrintedBody> elsewhere,
                    std::span<const ir::Isa> isas) {
    std::string text = "#include \"kiln/primitives/prelude.h\"\n\nKILN_BEGIN_EXACT\n\n";
    for (const PrintedBody& body : elsewhere)
        text += link_declaration(body) + ";\n";
    text += "namespace {\nnamespace kiln_generated {\n";
    for (const ir::Isa& isa : isas) {
        std::string bodies;
        for (const PrintedBody& body : own)
            bodies += body.isa.id == isa.id ? body.text : "";
        const bool needs_primitives = !bodies.empty();
        for (const PrintedBody& body : elsewhere)
            if (body.isa.id == isa.id)
                bodies += "constexpr auto " + body.name + " = " + link_of(body) + ";\n";
        text += section_for(isa, bodies, needs_primitives);
    }
    return text + "\n} // namespace kiln_generated\n} // namespace\n\n";
}

/// Runs of about equal effort.
std::vector<std::span<const PrintedBody>> share_out(std::span<const PrintedBody> bodies) {
    std::int64_t total = 0;
    for (const PrintedBody& body : bodies)
        total += body.effort;
    const std::int64_t share = total / parts_for(total) + 1;
    std::vector<std::span<const PrintedBody>> runs = {bodies.first(0)};
    std::int64_t before = 0;
    std::int64_t part = 0;
    for (const PrintedBody& body : bodies) {
        const std::int64_t its_part = (before + body.effort / 2) / share;
        if (std::exchange(part, its_part) != its_part && !runs.back().empty())
            runs.emplace_back(&body, 0);
        runs.back() = {runs.back().data(), runs.back().size() + 1};
        before += body.effort;
    }
    return runs;
}

} // namespace

std::int64_t effort_of(const ir::Region& body) {
    constexpr std::int64_t of_a_walk = 1000;
    constexpr std::int64_t of_a_vector = 20;
    constexpr std::int64_t copies_of_pairs = 8;
    std::int64_t effort = 0;
    for (const ir::Node& node : body.nodes) {
        const auto* walk = node.as<ir::Walk>();
        const std::int64_t vectors = walk != nullptr           ? walk->vectors
                                     : node.is<ir::PairSums>() ? copies_of_pairs
                                                               : 0;
        effort += vectors > 0 ? of_a_walk : 1;
        for (const ir::Region& inner : node.regions)
            effort += effort_of(inner) * std::max<std::int64_t>(vectors * of_a_vector, 1);
    }
    return effort;
}

std::string lay_out_whole(std::span<const PrintedBody> bodies, std::span<const ir::Isa> isas) {
    return file_of(bodies, {}, isas);
}

std::vector<std::string> lay_out_parts(std::span<const PrintedBody> bodies,
                                       std::span<const ir::Isa> isas) {
    const std::vector<std::span<const PrintedBody>> runs = share_out(bodies);
    std::vector<std::string> files = {file_of(runs[0], bodies.subspan(runs[0].size()), isas)};
    for (const std::span<const PrintedBody> run : std::span(runs).subspan(1)) {
        files.push_back(file_of(run, {}, isas));
        for (const PrintedBody& body : run)
            files.back() += link_declaration(body) +
                            " { return kiln_generated::" + std::string(body.isa.name) +
                            "::kernels::" + body.name + "(frame); }\n";
    }
    return files;
}

} // namespace kiln::codegen
