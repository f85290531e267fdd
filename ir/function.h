// A kernel instance as IR, and how its ports map to values.
#pragma once

#include "ir/builder.h"
#include "ir/node.h"
#include "ir/target.h"

namespace kiln::ir {

/// One scalar of a record: a column, and a position within that column's own axes.
struct Field {
    std::string name; // such as "pos[1]"
    ScalarType type = ScalarType::F64;
    int column = 0;
    std::int64_t position = 0;
    std::int64_t column_size = 1;   // the scalars per record in that column
    std::int64_t column_offset = 0; // in the struct, in bytes
    std::int64_t offset = 0;        // likewise
};

/// By member, and in C order within each.
std::vector<Field> fields_of(const Record& record);

/// A scalar, an array, or one field of an array of records, as the IR sees a port.
struct Leaf {
    enum class Role : std::uint8_t { Input, Mutable, Result };
    std::string name;
    Role role = Role::Input;
    Type type;
    int slot = 0; // in rt::Frame
    RecordPtr record;
    Field field;

    bool lies_in_structs(Layout layout) const {
        return record != nullptr && layout == Layout::Structs && role != Role::Result;
    }
    /// From one element to the next, in elements.
    std::int64_t stride(Layout layout) const {
        return lies_in_structs(layout) ? record->size / size_of(field.type) : field.column_size;
    }
};

/// Those of the parameters, then those of the results.
std::vector<Leaf> leaves_of(const Signature& signature);

/// Whether there are record parameters, and each field is a whole number of elements from the next
/// record's, as Layout::Structs needs.
bool can_walk_structs(const Signature& signature);

struct Function {
    enum class Level : std::uint8_t {
        Array, // takes the parameters' leaves; yields the mutable ones, then the results
        Loop,  // takes every leaf, arrays as buffers; yields the scalar results
    };
    std::string name;
    Location location;
    Signature signature;
    Level level = Level::Array;
    Region body;
};

/// The parameters of a function of the loop IR whose elements do not follow each other in memory.
ValueSet spread_buffers(const Function& function, Layout layout);

/// Hands out symbols for lengths that a pass computes.
class SymbolSupply {
public:
    explicit SymbolSupply(const Function& function);
    Symbol take(const std::string& name) { return {next_id_++, name}; }
    Extent bind(Builder& builder, const std::string& name, const Value& length,
                std::optional<Extent> typical = std::nullopt);

private:
    int next_id_;
};

struct Module {
    ModuleInterface interface;
    std::vector<std::vector<Function>> kernels; // by kernel, then by instance
};

} // namespace kiln::ir
