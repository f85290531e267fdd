// SSA values and their types.
#pragma once

#include "ir/extent.h"
#include "ir/scalar_type.h"

#include <memory>
#include <span>
#include <unordered_map>
#include <unordered_set>

namespace kiln::ir {

struct Type {
    enum class Form : std::uint8_t {
        Scalar,
        Array,  // an immutable value; array IR only
        Buffer, // memory, addressed by position in C order; loop IR only
        Vector, // one scalar per lane of the enclosing Walk
    };
    ScalarType element = ScalarType::F64;
    Form form = Form::Scalar;
    Shape shape;

    static Type scalar(ScalarType element) { return {element, Form::Scalar, {}}; }
    static Type vector(ScalarType element) { return {element, Form::Vector, {}}; }
    static Type array(ScalarType element, Shape shape) {
        return {element, Form::Array, std::move(shape)};
    }
    static Type buffer(ScalarType element, Shape shape) {
        return {element, Form::Buffer, std::move(shape)};
    }

    std::string str() const;
    bool operator==(const Type&) const = default;
};

/// A shared handle. Constants need no node and are equal if their bits are; every other value is
/// equal only to itself.
class Value {
public:
    Value() = default;
    explicit Value(Type type, std::string name = "");

    /// Wraps `number` into the type, which must not be a float.
    static Value integer(ScalarType type, std::int64_t number);
    /// Rounds `number` to the type, which must be a float.
    static Value real(ScalarType type, double number);
    static Value number(ScalarType type, std::int64_t number);
    static Value index(std::int64_t number) { return integer(ScalarType::I64, number); }
    static Value boolean(bool truth) { return integer(ScalarType::Bool, truth ? 1 : 0); }

    const Type& type() const { return data_->type; }
    ScalarType element() const { return type().element; }
    bool is_array() const { return type().form == Type::Form::Array; }
    bool is_vector() const { return type().form == Type::Form::Vector; }

    bool is_constant() const { return data_->bits.has_value(); }
    /// Of a constant: a u64 above the largest i64 reads as negative.
    std::int64_t as_integer() const;
    double as_real() const;
    /// A constant's shortest digits.
    std::string constant_text() const;

    /// The user's name for it, if any. It only makes output readable.
    const std::string& name() const { return data_->name; }
    void suggest_name(std::string_view name) const;

    /// A new value of the same type and name.
    Value twin() const { return Value(type(), name()); }

    explicit operator bool() const { return data_ != nullptr; }
    bool operator==(const Value& other) const;
    std::size_t hash() const;
    /// Tells apart values that are no constants, for as long as they live.
    const void* identity() const { return data_.get(); }

private:
    struct Data {
        Type type;
        std::string name;
        std::optional<std::int64_t> bits;
    };
    std::shared_ptr<Data> data_;
};

struct ValueHash {
    std::size_t operator()(const Value& value) const { return value.hash(); }
};

using Values = std::vector<Value>;

// Their order depends on addresses, so output must never come from iterating over these.
using ValueSet = std::unordered_set<Value, ValueHash>;
template <class T>
using ValueMap = std::unordered_map<Value, T, ValueHash>;

inline Values twins(std::span<const Value> values) {
    Values result;
    for (const Value& value : values)
        result.push_back(value.twin());
    return result;
}

inline Values join(Values first, std::span<const Value> second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

} // namespace kiln::ir
