// Makes a generated CUDA file, named by KILN_GENERATED, a module that takes the host's arrays, so
// that the tests of the CPU's code serve it too. Each call copies the bytes that its arrays span to
// the device and back, which keeps their strides and how they overlap.
#include "kiln/cuda/prelude.h"

#include "kiln/core/memory.h"
#include "tests/cuda/harness.h"

#include <algorithm>
#include <list>
#include <vector>

namespace kiln::rt::cuda {
namespace {

class Mirror {
public:
    explicit Mirror(const Call& call) : call_(call) {
        for (i32 slot = 0; slot < call.slots.size; ++slot) {
            const Argument& argument = call.arguments[slot];
            if (argument.begin == argument.end)
                continue;
            // The fields of a single struct must stay as far apart as they are.
            const Argument& first = argument.struct_fields > 0
                                        ? call.arguments[call.slots[slot].field.first_slot]
                                        : argument;
            spans_.push_back(
                {std::min(argument.begin, first.begin), std::max(argument.end, first.end)});
        }
        merge_spans();
        for (Span& span : spans_) {
            // Misaligned data stays so.
            span.skipped = span.begin % alignof(f64);
            test::require_cuda(cudaMalloc(&span.memory, span.skipped + span.size()));
            test::require_cuda(
                cudaMemcpy(span.on_device(), span.on_host(), span.size(), cudaMemcpyDefault));
        }
        for (i32 slot = 0; slot < call.slots.size; ++slot)
            move_to_device(slot);
    }

    void copy_back() {
        for (const Span& span : spans_) {
            if (span.is_written)
                test::require_cuda(
                    cudaMemcpy(span.on_host(), span.on_device(), span.size(), cudaMemcpyDefault));
            test::require_cuda(cudaFree(span.memory));
        }
    }

    void take_results() const {
        for (i32 slot = 0; slot < call_.slots.size; ++slot) {
            if (!is_allocated(call_, slot))
                continue;
            void*& data = static_cast<kiln_array*>(call_.descriptors[slot])->data;
            const i64 bytes = call_.arguments[slot].count * size_of(call_.dtype(slot));
            void* const on_device = std::exchange(data, kiln_allocate(bytes));
            test::require_cuda(cudaMemcpy(data, on_device, bytes, cudaMemcpyDefault));
            gpu.free(on_device);
        }
    }

private:
    struct Span {
        uintptr_t begin;
        uintptr_t end;
        char* memory = nullptr;
        size_t skipped = 0;
        bool is_written = false;

        size_t size() const { return end - begin; }
        char* on_host() const { return reinterpret_cast<char*>(begin); }
        char* on_device() const { return memory + skipped; }
    };

    void merge_spans() {
        std::ranges::sort(spans_, {}, &Span::begin);
        std::vector<Span> merged;
        for (const Span& span : spans_) {
            if (merged.empty() || span.begin > merged.back().end)
                merged.push_back(span);
            merged.back().end = std::max(merged.back().end, span.end);
        }
        spans_ = merged;
    }

    void move_to_device(i32 slot) {
        Argument& argument = call_.arguments[slot];
        for (Span& span : spans_) {
            if (argument.begin < span.begin || argument.begin >= span.end)
                continue;
            kiln_array& moved = arrays_.emplace_back(*argument.array);
            moved.data = span.on_device() + (static_cast<char*>(moved.data) - span.on_host());
            argument.array = &moved;
            span.is_written |= is_output_array(call_.slots[slot]);
        }
    }

    const Call& call_;
    std::vector<Span> spans_;
    std::list<kiln_array> arrays_;
};

kiln_status run_mirrored(const Call& call, void* stream, const Dispatch& dispatch) {
    Mirror mirror(call);
    const kiln_status status = gpu.run(call, stream, dispatch);
    mirror.copy_back();
    if (status == KILN_OK)
        mirror.take_results();
    return status;
}

constexpr auto free_on_host = kiln_free;
[[maybe_unused]] constexpr Device mirrored_gpu = {run_mirrored, free_on_host};

} // namespace
} // namespace kiln::rt::cuda

#define gpu mirrored_gpu
#define free_result free_on_host
#include KILN_GENERATED
