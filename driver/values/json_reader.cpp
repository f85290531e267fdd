// Reads an argument from JSON.
#include "driver/failure.h"
#include "driver/values/json.h"
#include "frontend/saved_text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace kiln::driver {
namespace {

using Json = nlohmann::json;
using ir::ScalarType;

constexpr std::pair<llvm::StringRef, double> special_floats[] = {
    {"NaN", NAN}, {"Infinity", INFINITY}, {"-Infinity", -INFINITY},
    {"nan", NAN}, {"inf", INFINITY},      {"-inf", -INFINITY},
};

/// JSON has no words for these floats, so they reach the parser as strings.
std::string quote_special_floats(llvm::StringRef text) {
    std::string result;
    bool in_string = false;
    while (!text.empty()) {
        const auto* special = llvm::find_if(
            special_floats, [&](const auto& entry) { return text.starts_with(entry.first); });
        if (!in_string && special != std::end(special_floats)) {
            result += '"' + special->first.str() + '"';
            text = text.drop_front(special->first.size());
            continue;
        }
        const llvm::StringRef piece = text.take_front(text.front() == '\\' ? 2 : 1);
        in_string ^= piece == "\"";
        result += piece;
        text = text.drop_front(piece.size());
    }
    return result;
}

Json parse(llvm::StringRef text, const std::string& origin) {
    const std::string refusal = origin + " is not valid JSON: ";
    // The library would take the first zero byte of UTF-16 for the end.
    if (const std::string fault = frontend::encoding_fault(text); !fault.empty())
        usage_error(refusal + fault + "; save it as UTF-8");
    std::string plain = quote_special_floats(text);
    frontend::end_lines_with_feeds(plain);
    try {
        return Json::parse(plain);
    } catch (const Json::exception& error) {
        // The library's messages start with an identifier in brackets, and can end within a
        // character.
        std::string cause = llvm::StringRef(error.what()).split("] ").second.str();
        if (!llvm::json::isUTF8(cause))
            cause = llvm::json::fixUTF8(cause);
        if (const auto habit = frontend::find_lookalike(text))
            cause += "\nhint: " + habit->advice();
        usage_error(refusal + cause);
    }
}

kiln_scalar read_number(const Json& json, const std::string& label) {
    if (json.is_boolean())
        return {KILN_BOOL, 0, {.i = json.get<bool>() ? 1 : 0}};
    if (json.is_number_unsigned() && json.get<std::uint64_t>() > INT64_MAX)
        return {KILN_U64, KILN_LITERAL, {.u = json.get<std::uint64_t>()}};
    if (json.is_number_integer())
        return {KILN_I64, KILN_LITERAL, {.i = json.get<std::int64_t>()}};
    if (json.is_number_float())
        return {KILN_F64, KILN_LITERAL, {.f = json.get<double>()}};
    for (const auto& [word, number] : special_floats)
        if (json.is_string() && json.get_ref<const std::string&>() == word)
            return {KILN_F64, KILN_LITERAL, {.f = number}};
    argument_error(label + ": expected a number, received a JSON " + json.type_name());
}

double as_double(const kiln_scalar& number) {
    if (number.dtype == KILN_F64)
        return number.value.f;
    return number.dtype == KILN_U64 ? static_cast<double>(number.value.u)
                                    : static_cast<double>(number.value.i);
}

bool fits(const kiln_scalar& number, ScalarType type) {
    const int bits = 8 * ir::size_of(type);
    if (number.dtype == KILN_BOOL || type == ScalarType::F64)
        return true;
    if (type == ScalarType::F32)
        return std::isinf(static_cast<float>(as_double(number))) == std::isinf(as_double(number));
    if (number.dtype == KILN_U64)
        return type == ScalarType::U64;
    if (number.dtype == KILN_F64 || type == ScalarType::Bool)
        return false;
    return ir::is_signed(type) ? llvm::isIntN(bits, number.value.i)
                               : number.value.i >= 0 && llvm::isUIntN(bits, number.value.u);
}

/// The numbers of nested lists, in C order.
class Numbers {
public:
    explicit Numbers(std::string label) : label_(std::move(label)) {}

    /// Follows `path` through the objects that it meets on the way. So a list of objects and an
    /// object of lists give the same column.
    void gather(const Json& json, llvm::StringRef path, std::size_t axis = 0) {
        if (json.is_array()) {
            set_extent(axis, std::ssize(json));
            for (const Json& item : json)
                gather(item, path, axis + 1);
        } else if (path.empty()) {
            require_regular(axis == extents_.size());
            numbers_.push_back(read_number(json, label_));
        } else if (!json.is_object()) {
            argument_error(label_ + ": expected an object with the field " + path.str() +
                           ", received a JSON " + json.type_name());
        } else if (const auto whole = json.find(path.str()); whole != json.end()) {
            gather(*whole, "", axis);
        } else {
            const auto [field, rest] = path.split('.');
            if (!json.contains(field.str()))
                argument_error(label_ + ": an object has no field " + field.str());
            gather(json[field.str()], rest, axis);
        }
    }

    /// An empty list of records cannot show the axes within a record.
    void complete_if_empty(std::size_t rank, const Extents& inner) {
        if (numbers_.empty() && extents_.size() == rank)
            llvm::append_range(extents_, inner);
    }

    /// The type that NumPy would give the list if that is accepted, else one that it casts to
    /// safely, else any that holds every number.
    ScalarType choose_type(const std::vector<ScalarType>& accepted) const {
        const ScalarType natural = natural_type();
        const auto distance = [&](ScalarType type) {
            return std::tuple(!all_fit(type), type != natural, !ir::casts_safely(natural, type));
        };
        return *std::ranges::min_element(accepted, {}, distance);
    }

    void add_array(Value& value, ScalarType type) const {
        const int size = ir::size_of(type);
        char* data = value.allocate(std::ssize(numbers_) * size);
        for (auto [index, original] : llvm::enumerate(numbers_)) {
            kiln_scalar number = original;
            if (!fits(number, type))
                argument_error(label_ + ": element " + std::to_string(index) + " is " +
                               text_of(number) + ", which does not fit " +
                               ir::name_of(type).data());
            if (ir::is_float(type))
                number.value.f = as_double(number);
            store(data + index * size, ir::dtype_of(type), number);
        }
        value.arrays.push_back(
            make_array(data, ir::dtype_of(type), extents_, dense_strides(extents_, size), label_));
    }

private:
    static std::string text_of(const kiln_scalar& number) {
        Value value;
        value.scalar = number;
        std::string text;
        append_json(text, value, {});
        return text;
    }

    void require_regular(bool condition) const {
        if (!condition)
            usage_error(label_ + " is ragged: its lists differ in length or depth");
    }

    void set_extent(std::size_t axis, std::int64_t extent) {
        if (axis == KILN_MAX_RANK)
            usage_error(label_ + " has more than " + std::to_string(KILN_MAX_RANK) + " axes");
        if (axis == extents_.size() && numbers_.empty())
            extents_.push_back(extent);
        require_regular(axis < extents_.size() && extents_[axis] == extent);
    }

    bool all_fit(ScalarType type) const {
        return llvm::all_of(numbers_, [&](const kiln_scalar& n) { return fits(n, type); });
    }

    ScalarType natural_type() const {
        for (const ScalarType type : {ScalarType::Bool, ScalarType::I64, ScalarType::U64})
            if (!numbers_.empty() && all_fit(type))
                return type;
        return ScalarType::F64;
    }

    std::string label_;
    Extents extents_;
    std::vector<kiln_scalar> numbers_;
};

} // namespace

Value read_json(llvm::StringRef text, const std::string& origin, const ir::KernelInterface& kernel,
                std::size_t parameter) {
    const Json json = parse(text, origin);
    const ir::Port& port = kernel.instances.front().parameters[parameter];
    Value value;
    if (const ir::Record* record = record_of(port)) {
        for (const ir::Column& column : ir::columns_of(*record)) {
            Numbers numbers(port.name + "." + column.path);
            numbers.gather(json, column.path);
            numbers.complete_if_empty(port.shape.size(), column.extents);
            numbers.add_array(value, column.type);
        }
    } else if (port.shape.empty()) {
        value.scalar = read_number(json, port.name);
    } else {
        std::vector<ScalarType> accepted;
        accepted.reserve(kernel.instances.size());
        for (const ir::Signature& instance : kernel.instances)
            accepted.push_back(std::get<ScalarType>(instance.parameters[parameter].element));
        Numbers numbers(port.name);
        numbers.gather(json, "");
        numbers.add_array(value, numbers.choose_type(accepted));
    }
    return value;
}

} // namespace kiln::driver
