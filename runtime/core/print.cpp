// The print statements of a program, and the main function around them.
#include "kiln/core/print.h"

#include "kiln/core/elements.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>

namespace kiln::rt {
namespace {

constexpr int kernel_failed = 3;

// No f64 has a digit other than zero beyond this decimal, or more than 309 before its point.
constexpr i32 max_decimals = 1074;
constexpr i32 max_number_size = max_decimals + 320;

/// Gathers small pieces into few writes.
class Printer {
public:
    Printer(Context& context, Format format) : context_(context), format_(format) {}
    ~Printer() { flush(); }
    Printer(const Printer&) = delete;
    Printer& operator=(const Printer&) = delete;

    /// Returns the end of the elements that it printed.
    const char* array(const char* data, kiln_dtype dtype, const i64* extents, i32 rank) {
        if (rank == 0) {
            visit_dtype(dtype, [&]<class T>() { element(load<T>(data)); });
            return data + size_of(dtype);
        }
        text("[");
        for (i64 i = 0; i < extents[0]; ++i) {
            text(i == 0 ? "" : " ");
            data = array(data, dtype, extents + 1, rank - 1);
        }
        text("]");
        return data;
    }

private:
    void element(bool value) { text(value ? "true" : "false"); }

    template <std::integral T>
    void element(T value) {
        char digits[24];
        if (format_.style == Format::Style::Shortest)
            text({digits, std::to_chars(digits, std::end(digits), value).ptr});
        else
            element(static_cast<f64>(value));
    }

    template <std::floating_point T>
    void element(T value) {
        if (std::isnan(value))
            text("nan");
        else if (std::isinf(value))
            text(value < 0 ? "-inf" : "inf");
        else if (format_.style != Format::Style::Shortest && format_.decimals >= 0)
            with_decimals(value);
        else
            shortest(value);
    }

    void with_decimals(f64 value) {
        char digits[max_number_size];
        const auto form = format_.style == Format::Style::Fixed ? std::chars_format::fixed
                                                                : std::chars_format::scientific;
        const i32 decimals = std::min(format_.decimals, max_decimals);
        char* end = std::to_chars(digits, std::end(digits), value, form, decimals).ptr;
        char* exponent = std::find(digits, end, 'e');
        text({digits, exponent});
        zeros(format_.decimals - decimals);
        text({exponent, end});
    }

    /// Moves the point of the scientific form. The fixed form of to_chars would spell a large
    /// number exactly, 1e23 as 99999999999999991611392, which is not the fewest digits.
    template <class T>
    void shortest(T value) {
        char digits[32] = {};
        text(std::signbit(value) ? "-" : "");
        char* end =
            std::to_chars(digits, std::end(digits), std::abs(value), std::chars_format::scientific)
                .ptr;
        if (format_.style == Format::Style::Scientific) {
            text({digits, end});
            return;
        }
        char* exponent = std::find(digits, end, 'e');
        const i64 point = std::strtol(exponent + 1, nullptr, 10) + 1;
        end = std::remove(digits, exponent, '.');
        char* fraction = digits + std::clamp<i64>(point, 0, end - digits);
        text(point > 0 ? std::string_view(digits, fraction) : "0");
        zeros(point - (end - digits));
        text(fraction != end ? "." : "");
        zeros(-point);
        text({fraction, end});
    }

    void zeros(i64 count) {
        for (; count > 0; --count)
            text("0");
    }

    void text(std::string_view piece) {
        if (size_ + piece.size() > sizeof buffer_)
            flush();
        size_ += piece.copy(buffer_ + size_, piece.size());
    }

    void flush() {
        write_output(context_, {buffer_, size_});
        size_ = 0;
    }

    Context& context_;
    Format format_;
    std::size_t size_ = 0;
    char buffer_[4096];
};

} // namespace

void write_output(Context& context, std::string_view text) {
    if (text.empty())
        return;
    if (const kiln_output* output = context.options.output)
        output->write(output->context, text.data(), static_cast<i64>(text.size()));
    else if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size())
        context.output_error = errno;
}

kiln_status finish_output(Context& context, kiln_status status) {
    if (context.options.output == nullptr && std::fflush(stdout) != 0)
        context.output_error = errno;
    if (status != KILN_OK || context.output_error == 0)
        return status;
    context.message.clear();
    return context.fail(KILN_ERROR_VALUE,
                        "cannot write to standard output: ", std::strerror(context.output_error));
}

void print(const Frame& frame, const char* text, i64 size) {
    write_output(*frame.context, {text, static_cast<std::size_t>(size)});
}

void print(const Frame& frame, const void* data, kiln_dtype dtype, const i64* extents, i32 rank,
           Format format) {
    Printer(*frame.context, format).array(static_cast<const char*>(data), dtype, extents, rank);
}

int run_program(const Kernel& program) {
    kiln_call call = {};
    if (invoke(program, nullptr, &call) == KILN_OK)
        return 0;
    std::fprintf(stderr, "error: %s\n", call.message);
    return kernel_failed;
}

} // namespace kiln::rt
