// Compares the results, the printed text and the failures of the fast and the reference body.
#include "kiln/core/verify.h"

#include "kiln/core/print.h"
#include "kiln/core/workspace.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace kiln::rt {
namespace {

/// A run whose message and printed text are held back.
class Trial {
public:
    Trial(const Call& call, const FastBody* fast)
        : workspace(call, {.fast = fast, .copies_mutables = true, .copies_results = true}) {
        Context& context = call.context;
        const kiln_output capture = {append, this};
        const kiln_output* output = std::exchange(context.options.output, &capture);
        status = workspace.run();
        context.options.output = output;
        if (stream_ != nullptr && std::fclose(stream_) != 0)
            lost_text_ = true;
        if (lost_text_ && status == KILN_OK)
            status = context.fail(KILN_ERROR_MEMORY, "out of memory for the printed text");
        Message(message) << context.message.c_str();
        context.message.clear();
    }
    ~Trial() { std::free(text_); }
    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;

    std::string_view text() const { return {text_, size_}; }

    Workspace workspace;
    kiln_status status = KILN_OK;
    char message[KILN_MESSAGE_SIZE] = "";

private:
    static void append(void* self, const char* text, i64 size) {
        Trial& trial = *static_cast<Trial*>(self);
        if (trial.stream_ == nullptr)
            trial.stream_ = open_memstream(&trial.text_, &trial.size_);
        trial.lost_text_ |= trial.stream_ == nullptr ||
                            std::fwrite(text, static_cast<size_t>(size), 1, trial.stream_) != 1;
    }

    std::FILE* stream_ = nullptr;
    char* text_ = nullptr;
    std::size_t size_ = 0;
    bool lost_text_ = false;
};

kiln_scalar element_of(const Strided& view, i64 position) {
    if (dtype_info[view.dtype].kind == 'f')
        return {view.dtype, 0, {.f = read<f64>(&view, position)}};
    return {view.dtype, 0, {.i = read<i64>(&view, position)}};
}

bool same(const kiln_scalar& a, const kiln_scalar& b) {
    return a.value.u == b.value.u ||
           (dtype_info[a.dtype].kind == 'f' && std::isnan(a.value.f) && std::isnan(b.value.f));
}

Shape index_of(i64 position, Shape shape) {
    for (i32 axis = shape.rank; axis-- > 0;) {
        const i64 extent = shape.extents[axis];
        shape.extents[axis] = position % extent;
        position /= extent;
    }
    return shape;
}

kiln_status compare_slot(const Call& call, i32 slot, Strided fast, Strided reference) {
    collapse({&fast, 1});
    collapse({&reference, 1});
    const i64 count = fast.count();
    for (i64 position = 0; position < count; ++position) {
        const kiln_scalar a = element_of(fast, position);
        const kiln_scalar b = element_of(reference, position);
        if (same(a, b))
            continue;
        const Shape index = index_of(position, call.shape(slot));
        Message& message = call.context.error() << "verify failed at " << call.slots[slot].name;
        if (index.rank > 0)
            message << index.span();
        message << ": the fast path gives " << a << " and the reference path " << b;
        return KILN_ERROR_VERIFY;
    }
    return KILN_OK;
}

/// Quotes the line that holds a position, or the part of it around that position.
void quote_line(Message& message, std::string_view text, std::size_t position) {
    constexpr std::size_t margin = 60;
    std::size_t start = text.substr(0, position).rfind('\n') + 1;
    std::size_t end = std::min(text.find('\n', position), text.size());
    const auto splits_character = [&](std::size_t at) { return continues_character(text[at]); };
    while (start + margin < position || (start < position && splits_character(start)))
        ++start;
    while (end > position + margin || (end > start && end < text.size() && splits_character(end)))
        --end;
    message << "\"" << text.substr(start, end - start) << "\"";
}

kiln_status compare_text(Context& context, std::string_view fast, std::string_view reference) {
    if (fast == reference)
        return KILN_OK;
    const auto position =
        static_cast<std::size_t>(std::ranges::mismatch(fast, reference).in1 - fast.begin());
    const i64 line = 1 + std::ranges::count(fast.substr(0, position), '\n');
    Message& message = context.error() << "verify failed at line " << line
                                       << " of the output: the fast path gives ";
    quote_line(message, fast, position);
    quote_line(message << " and the reference path ", reference, position);
    return KILN_ERROR_VERIFY;
}

kiln_status compare(const Call& call, const Trial& fast, const Trial& reference) {
    if (fast.status != reference.status || std::strcmp(fast.message, reference.message) != 0) {
        const auto outcome = [](const Trial& trial) {
            return trial.status == KILN_OK ? "success" : trial.message;
        };
        return call.context.fail(KILN_ERROR_VERIFY, "verify failed: the fast path ends in \"",
                                 outcome(fast), "\" and the reference path in \"",
                                 outcome(reference), "\"");
    }
    for (i32 i = 0; fast.status == KILN_OK && i < call.slots.size; ++i)
        if (is_output_array(call.slots[i]) || call.slots[i].role == Role::ScalarResult)
            if (const kiln_status status = compare_slot(call, i, fast.workspace.written(i),
                                                        reference.workspace.written(i)))
                return status;
    return compare_text(call.context, fast.text(), reference.text());
}

} // namespace

kiln_status run_verified(const Call& call, const FastBody& fast) {
    Trial first(call, &fast);
    Trial second(call, nullptr);
    // The paths need different amounts of memory, so running out is no disagreement.
    Trial& chosen = second.status == KILN_ERROR_MEMORY ? second : first;
    if (chosen.status != KILN_ERROR_MEMORY)
        if (const kiln_status status = compare(call, first, second))
            return status;
    write_output(call.context, chosen.text());
    call.context.message << chosen.message;
    if (chosen.status == KILN_OK)
        chosen.workspace.commit();
    return chosen.status;
}

} // namespace kiln::rt
