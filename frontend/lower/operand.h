// What an expression of the source stands for while it is being lowered.
#pragma once

#include "ir/builder.h"
#include "ir/function.h"

#include <functional>

namespace kiln::frontend {

using ir::ScalarType;
using ir::Value;
using ir::Values;

/// A type of the source: a scalar or a record, with any number of axes.
struct Type {
    ir::Element element;
    ir::Shape shape;

    std::string str() const;
};

/// An integer that lies between these two. If they are the wrong way round, it is one of them.
struct Clamp {
    std::int64_t floor = 0;
    ir::Extent ceiling;
    bool ceiling_wins = false;
};

/// Bounds of an integer, both included.
struct Bounds {
    ir::Extent lowest;
    ir::Extent highest;
    std::optional<Clamp> clamp = {};
};

struct Scalar {
    Value value;
    bool adapts = false; // takes the type of what it meets, as a literal does
    std::optional<Bounds> bounds;
};

/// What it takes to make one element of a computed array.
struct Effort {
    std::int64_t steps = 0;
    int depth = 0;
};

/// What an array is to the factorisation that made it, and the array that the runtime gave.
struct FactorPart {
    enum class Kind { Lower, Upper, Pivots };
    Kind kind;
    Value source;
};

/// Its elements are in `stored`, in `items`, in both, or else made by `compute`. A computed array
/// costs nothing until it is bound, so one expression of the source becomes one sweep.
struct Array {
    using Compute = std::function<Value(ir::Builder&, const Values& indices)>;
    ScalarType type = ScalarType::F64;
    ir::Shape shape;
    bool adapts = false;
    Value stored;
    Values items;
    std::shared_ptr<const Compute> compute;
    bool only_moves = false; // `compute` works out where to read, and nothing else
    Effort effort = {};
    std::optional<Bounds> bounds = {}; // of every element
    std::optional<FactorPart> part = {};
};

/// One record or an array of them. Each field is an IR array over `outer`, or a scalar if that is
/// empty. `inner` holds the axes of a member such as `corners: Pt[4]`, which repeat the fields.
struct Records {
    ir::RecordPtr record;
    ir::Shape outer;
    ir::Shape inner;
    Values fields;
    std::optional<Scalar> position; // of the element of a flow
};

namespace linear {
struct Node;
struct Weights;
using Tree = std::shared_ptr<const Node>;
using Space = std::shared_ptr<const Weights>;
} // namespace linear

/// A lazy operator. It exists only while compiling: applying it gives ordinary array code.
struct LinearOperator {
    linear::Tree tree;
    ScalarType type = ScalarType::F64; // a float
    bool adapts = true;
    linear::Space domain = {};
    linear::Space range = {};
    bool is_scalar = false; // made of identities and scalars, so in a product it hides no weights
};

struct Operand;

/// The results of a call, or the slots of a flow. A call with no result gives an empty one.
struct Group {
    std::vector<std::string> names;
    std::vector<Operand> members;
    bool is_factor = false;
    std::vector<ir::Location> locations = {}; // of the names, if the source declares them
};

/// The value of a name whose declaration had an error.
struct Poison {};

struct Operand {
    std::variant<Group, Scalar, Array, Records, LinearOperator, Poison> kind;

    Operand() = default;
    template <class T>
        requires std::is_constructible_v<decltype(kind), T>
    Operand(T value) : kind(std::move(value)) {} // NOLINT(google-explicit-constructor)

    template <class T>
    const T* as() const {
        return std::get_if<T>(&kind);
    }
    bool is_numeric() const { return as<Scalar>() != nullptr || as<Array>() != nullptr; }
};

using Operands = std::vector<Operand>;

Scalar typed(Value value);
Array stored_array(const Value& value);
Array computed_array(ScalarType type, ir::Shape shape, Array::Compute compute);

ir::RecordPtr record_or_null(const ir::Element& element);

/// Of a scalar or an array.
ScalarType element_type(const Operand& operand);
bool adapts(const Operand& operand);

ir::Shape shape_of(const Operand& operand);
/// Of a scalar, an array or records.
Type type_of(const Operand& operand);

/// For a record that may come to be another element of its flow, so that `index` refuses it.
Operand without_position(Operand operand);

/// Whether reading an element twice repeats no arithmetic on elements.
bool is_view(const Operand& operand);
/// Of one more step on these.
Effort effort_of(const Operands& operands);

/// A scalar, or a stand-in for any element of an array, to ask for its bounds.
Scalar any_element(const Operand& operand);
std::optional<Bounds> bounds_of(const Scalar& scalar);
/// The polynomial that an integer is known to equal.
std::optional<ir::Extent> exact_extent(const Scalar& scalar);

/// The IR values that hold an operand which is not computed on demand.
Values values_of(const Operand& operand);
/// The same operand, held in the first of `values`, which are consumed.
Operand with_values(Operand operand, std::span<const Value>& values);
/// An operand of that type, held in the first of `values`, one per leaf, which are consumed.
Operand from_leaves(const Type& type, std::span<const Value>& values);

/// Names the values for the reader of generated code.
void suggest_name(const Operand& operand, const std::string& name);

} // namespace kiln::frontend
