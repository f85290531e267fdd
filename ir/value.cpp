#include "ir/value.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/Support/MathExtras.h>

#include <array>
#include <bit>
#include <charconv>

namespace kiln::ir {

std::string Type::str() const {
    std::string name(name_of(element));
    switch (form) {
    case Form::Scalar: break;
    case Form::Array: return name + to_string(shape);
    case Form::Buffer: return "&" + name + to_string(shape);
    case Form::Vector: return "<" + name + ">";
    }
    return name;
}

Value::Value(Type type, std::string name)
    : data_(std::make_shared<Data>(Data{std::move(type), std::move(name), std::nullopt})) {}

Value Value::integer(ScalarType type, std::int64_t number) {
    const auto width = static_cast<unsigned>(8 * size_of(type));
    const auto bits = static_cast<std::uint64_t>(number);
    Value value(Type::scalar(type));
    value.data_->bits = is_signed(type) ? llvm::SignExtend64(bits, width)
                                        : static_cast<std::int64_t>(bits & llvm::maxUIntN(width));
    return value;
}

Value Value::real(ScalarType type, double number) {
    Value value(Type::scalar(type));
    const double rounded = type == ScalarType::F32 ? static_cast<float>(number) : number;
    value.data_->bits = std::bit_cast<std::int64_t>(rounded);
    return value;
}

Value Value::number(ScalarType type, std::int64_t number) {
    return is_float(type) ? real(type, static_cast<double>(number)) : integer(type, number);
}

std::int64_t Value::as_integer() const {
    return data_->bits.value_or(0);
}

double Value::as_real() const {
    if (is_float(element()))
        return std::bit_cast<double>(as_integer());
    return is_signed(element()) ? static_cast<double>(as_integer())
                                : static_cast<double>(static_cast<std::uint64_t>(as_integer()));
}

std::string Value::constant_text() const {
    if (element() == ScalarType::Bool)
        return as_integer() != 0 ? "true" : "false";
    if (is_signed(element()))
        return std::to_string(as_integer());
    if (is_unsigned(element()))
        return std::to_string(static_cast<std::uint64_t>(as_integer()));
    std::array<char, 32> digits{};
    char* end = element() == ScalarType::F32
                    ? std::to_chars(digits.begin(), digits.end(), static_cast<float>(as_real())).ptr
                    : std::to_chars(digits.begin(), digits.end(), as_real()).ptr;
    const std::string text(digits.begin(), end);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

void Value::suggest_name(std::string_view name) const {
    if (data_->name.empty() && !is_constant())
        data_->name = name;
}

bool Value::operator==(const Value& other) const {
    if (data_ == other.data_)
        return true;
    return data_ && other.data_ && is_constant() && data_->bits == other.data_->bits &&
           element() == other.element();
}

std::size_t Value::hash() const {
    return is_constant() ? llvm::hash_combine(element(), as_integer())
                         : llvm::hash_value(data_.get());
}

} // namespace kiln::ir
