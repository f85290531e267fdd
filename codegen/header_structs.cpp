// Shapes as C structs. One from a host's header is that header's own type in C++. C, which may not
// be able to read the header, gets a struct of the same layout.
#include "codegen/header_parts.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/xxhash.h>

namespace kiln::codegen {
namespace {

using llvm::formatv;

std::int64_t size_of(const ir::Member& member) {
    std::int64_t size = ir::size_of(member.element);
    for (const std::int64_t extent : member.extents)
        size *= extent;
    return size;
}

std::string subscripts(const ir::Member& member) {
    std::string text;
    for (const std::int64_t extent : member.extents)
        text += formatv("[{0}]", extent);
    return text;
}

/// Equal for equal shapes, so that modules which import one shape share one struct.
std::string tag_of(const ir::Record& record) {
    std::string layout =
        formatv("{0} {1} {2} {3}", record.name, record.host_type, record.size, record.alignment);
    for (const ir::Member& member : record.members) {
        const auto* nested = std::get_if<ir::RecordPtr>(&member.element);
        layout += formatv(";{0} {1}{2} {3}",
                          nested != nullptr ? tag_of(**nested) : name_of(member.element),
                          member.name, subscripts(member), member.offset);
    }
    return identifier("kiln_" + record.name + "_" +
                      llvm::utohexstr(llvm::xxh3_64bits(layout), /*LowerCase=*/true));
}

/// Whether a C compiler, given just the members, would lay them out as they are.
bool has_natural_layout(const ir::Record& record) {
    const ir::RecordPtr natural = lay_out(record.name, record.members);
    return natural->size == record.size && natural->alignment == record.alignment &&
           std::ranges::equal(natural->members, record.members, {}, &ir::Member::offset,
                              &ir::Member::offset);
}

class StructWriter {
public:
    StructWriter(Writer& out, const ir::ModuleInterface& module, const CNames& names,
                 std::size_t position)
        : out_(out), module_(module), names_(names), record_(*module.records[position]),
          name_(names.structs[position]), tag_(tag_of(record_)) {
        for (const std::string& type : names.structs)
            scope_.reserve(type);
        for (const ir::Member& member : record_.members)
            source_names_.push_back(member.name);
        member_names_ = fresh_names(scope_, source_names_);
    }

    void write_type() {
        if (record_.host_type.empty()) {
            write_own_struct();
            return;
        }
        const std::string root = record_.host_type.starts_with("::") ? "" : "::";
        out_.line("#ifdef __cplusplus");
        out_.line("typedef " + root + record_.host_type + " " + name_ + ";");
        out_.line("#pragma GCC diagnostic push");
        out_.line("#pragma GCC diagnostic ignored \"-Winvalid-offsetof\"");
        write_assertions(source_names_);
        out_.line("#pragma GCC diagnostic pop");
        out_.line("#else");
        write_own_struct();
        out_.line("#endif");
    }

    void write_split_function(const std::string& function) {
        const std::vector<ir::Column> columns = columns_of(record_);
        write_list(
            out_, "static inline void " + function,
            {"const kiln_array* structs", formatv("kiln_array columns[{0}]", columns.size())},
            " {");
        for (const auto& [i, column] : llvm::enumerate(columns)) {
            out_.line(formatv("    kiln_field(&columns[{0}], structs, {1}, {2}); /* {3} */", i,
                              c_dtype(column.type), column.offset, comment_text(column.path))
                          .str());
            for (const auto& [extent, stride] : llvm::zip(column.extents, column.strides))
                out_.line(formatv("    kiln_add_axis(&columns[{0}], {1}, {2});", i, extent, stride)
                              .str());
        }
        out_.line("}");
    }

private:
    void write_own_struct() {
        const bool natural = has_natural_layout(record_);
        out_.line("#ifndef KILN_STRUCT_" + tag_);
        out_.line("#define KILN_STRUCT_" + tag_);
        out_.open("struct " + tag_ + " {");
        std::int64_t end = 0;
        for (const auto& [member, name] : llvm::zip(record_.members, member_names_)) {
            write_gap(natural ? 0 : member.offset - end);
            out_.line(type_of(member.element) + " " + name + subscripts(member) + ";");
            end = member.offset + size_of(member);
        }
        write_gap(natural ? 0 : record_.size - end);
        out_.close(
            natural ? "};"
                    : formatv("} __attribute__((packed, aligned({0})));", record_.alignment).str());
        out_.line("#endif");
        out_.line("typedef struct " + tag_ + " " + name_ + ";");
        write_assertions(member_names_);
    }

    std::string type_of(const ir::Element& element) const {
        if (const auto* nested = std::get_if<ir::RecordPtr>(&element))
            return names_.structs[position_of(module_, **nested)];
        return c_type(std::get<ir::ScalarType>(element));
    }

    void write_gap(std::int64_t bytes) {
        if (bytes > 0)
            out_.line(formatv("unsigned char {0}[{1}];", scope_.fresh("opaque"), bytes).str());
    }

    void write_assertions(const std::vector<std::string>& members) {
        out_.line(formatv("KILN_ASSERT_SIZE({0}, {1});", name_, record_.size).str());
        for (const auto& [member, name] : llvm::zip(record_.members, members))
            out_.line(formatv("KILN_ASSERT_MEMBER({0}, {1}, {2}, {3});", name_, name, member.offset,
                              size_of(member))
                          .str());
    }

    Writer& out_;
    const ir::ModuleInterface& module_;
    const CNames& names_;
    const ir::Record& record_;
    const std::string& name_;
    std::string tag_;
    NameScope scope_;
    std::vector<std::string> source_names_;
    std::vector<std::string> member_names_;
};

} // namespace

void write_structs(Writer& out, const ir::ModuleInterface& module, const CNames& names) {
    for (const auto& [position, function] : llvm::enumerate(names.split_functions)) {
        StructWriter writer(out, module, names, position);
        out.line();
        writer.write_type();
        out.line();
        writer.write_split_function(function);
    }
}

} // namespace kiln::codegen
