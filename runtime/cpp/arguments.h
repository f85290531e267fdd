// The parameter types of the generated wrappers. They borrow an array for the length of a call.
#pragma once

#include "kiln/abi/type_match.h"
#include "kiln/cpp/array.h"

// NOLINTBEGIN(google-explicit-constructor): these types exist to be converted to

namespace kiln {
namespace detail {

template <class Range>
using Stored = std::remove_reference_t<std::ranges::range_reference_t<Range>>;

template <class T>
T* element_of(const View<T>&);

template <std::ranges::contiguous_range Range>
typename Nesting<Stored<Range>>::Element* element_of(Range&&);

/// Const if the array can only be read.
template <class Source>
using ElementOf = std::remove_pointer_t<decltype(element_of(std::declval<Source&>()))>;

template <class Source>
concept ArrayLike = requires { typename ElementOf<Source>; };

template <ArrayLike Source>
inline constexpr kiln_dtype element_dtype = rt::dtype_of<std::remove_const_t<ElementOf<Source>>>;

template <ArrayLike Source>
void describe(kiln_array& array, Source& source) {
    if constexpr (std::derived_from<Source, Shaped>) {
        array = source.descriptor();
        if constexpr (std::is_const_v<ElementOf<Source>>)
            array.flags |= KILN_READ_ONLY;
    } else {
        point_at(array, std::ranges::data(source));
        kiln_add_axis(&array, std::ranges::ssize(source), sizeof(Stored<Source&>));
        Nesting<Stored<Source&>>::add_axes(array);
    }
}

} // namespace detail

/// Any array of numbers: a contiguous range, a view, a result or a C descriptor. The call checks
/// its type.
class Column {
public:
    template <detail::ArrayLike Source>
    Column(Source&& source) {
        static_assert(detail::element_dtype<Source> != KILN_NO_DTYPE,
                      "the elements must be bool, fixed-width integers, float or double");
        detail::describe(array_, source);
    }

    Column(const kiln_array& array) : array_(array) {
        if (array.dtype == KILN_NO_DTYPE)
            throw Error(KILN_ERROR_TYPE, "kiln: an array descriptor has no dtype");
    }

    const kiln_array& descriptor() const { return array_; }
    kiln_array* get() { return &array_; }

private:
    kiln_array array_;
};

/// An array that a kernel reads as T.
template <class T>
class In : public Column {
public:
    template <detail::ArrayLike Source>
    In(Source&& source) : Column(source) {
        static_assert(rt::casts_safely(detail::element_dtype<Source>, rt::dtype_of<T>),
                      "the elements do not cast safely to the parameter's type");
    }
    In(std::initializer_list<T> values) : Column(values) {}
    In(const kiln_array& array) : Column(array) {}
};

/// An array of T that a kernel writes.
template <class T>
class Out : public Column {
public:
    template <detail::ArrayLike Source>
    Out(Source&& source) : Column(source) {
        static_assert(!std::is_const_v<detail::ElementOf<Source>>, "the kernel writes this array");
        static_assert(detail::element_dtype<Source> == rt::dtype_of<T>,
                      "an array that is written must have exactly the declared type");
    }
    Out(const kiln_array& array) : Column(array) {}
};

/// Records of a shape: its structs, or one of the shape's structs of columns. The generated header
/// defines the Layout.
template <class Layout, bool Written = false>
class Records {
public:
    template <detail::ArrayLike Source>
    Records(Source&& source) {
        using Element = detail::ElementOf<Source>;
        static_assert(std::same_as<std::remove_const_t<Element>, typename Layout::Record>,
                      "the elements must be the struct of the parameter's shape");
        static_assert(!Written || !std::is_const_v<Element>, "the kernel writes these records");
        kiln_array structs;
        detail::describe(structs, source);
        Layout::split(&structs, columns_);
    }

    template <class Fields>
        requires std::same_as<typename std::remove_cvref_t<Fields>::Record, typename Layout::Record>
    Records(Fields&& fields) {
        kiln_array* column = columns_;
        Layout::each(fields, [&](auto& field) { *column++ = Column(field).descriptor(); });
    }

    kiln_array* get() { return columns_; }

private:
    kiln_array columns_[Layout::count];
};

template <class Layout>
using MutRecords = Records<Layout, true>;

namespace detail {

/// Takes the columns that a call allocates, and moves them into a shape's struct of arrays.
template <class Layout, class Arrays>
class RecordResult {
public:
    explicit RecordResult(Arrays& arrays) : arrays_(arrays) {}
    RecordResult(const RecordResult&) = delete;
    RecordResult& operator=(const RecordResult&) = delete;

    ~RecordResult() {
        const kiln_array* column = columns_;
        Layout::each(arrays_, [&](auto& array) { *array.receive() = *column++; });
    }

    kiln_array* get() { return columns_; }

private:
    Arrays& arrays_;
    kiln_array columns_[Layout::count] = {};
};

template <class Layout, class Arrays>
RecordResult<Layout, Arrays> receive(Arrays& arrays) {
    return RecordResult<Layout, Arrays>(arrays);
}

/// An argument that has a say in a type variable.
template <kiln_dtype Dtype, rt::Use How>
struct Given {
    static constexpr kiln_dtype dtype = Dtype;
    static constexpr rt::Use use = How;
};

template <class Source>
using Reads = Given<element_dtype<Source>, rt::Use::Read>;
template <class Source>
using Writes = Given<element_dtype<Source>, rt::Use::Written>;
template <class Number>
using Literal = Given<rt::dtype_of<Number>, rt::Use::Literal>;

template <class T, class... Arguments>
constexpr int cost_of() {
    rt::TypeMatch match(rt::dtype_of<T>);
    (match.add(Arguments::dtype, Arguments::use), ...);
    return match.cost();
}

/// The types that a kernel lists for a variable.
template <class First, class... Rest>
struct OneOf {
    template <class... Arguments>
    static auto choose() {
        constexpr int cost = cost_of<First, Arguments...>();
        if constexpr (((cost <= cost_of<Rest, Arguments...>()) && ...)) {
            static_assert(cost < rt::TypeMatch::impossible,
                          "none of the kernel's types takes these arguments");
            return First();
        } else {
            return OneOf<Rest...>::template choose<Arguments...>();
        }
    }

    /// The one that the guards will pick.
    template <class... Arguments>
    using For = decltype(choose<Arguments...>());
};

} // namespace detail
} // namespace kiln

// NOLINTEND(google-explicit-constructor)
