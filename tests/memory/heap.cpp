// Stands in for runtime/core/memory.cpp, whose padding and cache would hide a stray access or a
// leak. Each buffer touches an unmapped page, starts as rubbish, and is unmapped when it is freed.
#include "kiln/core/memory.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>

using kiln::rt::i64;

namespace {

constexpr i64 page = 64 << 10; // a multiple of every page size

i64 setting(const char* name) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::atol(text) : 0;
}

/// Laid out as in heap.py. A program takes its settings from the environment.
struct Heap {
    i64 guards_start = setting("HEAP_GUARDS_START"); // and not the end
    i64 first_refused = setting("HEAP_FIRST_REFUSED");
    i64 end_refused = setting("HEAP_END_REFUSED");
    std::atomic<i64> requests = 0;
    std::atomic<i64> live = 0;

    ~Heap() {
        if (setting("HEAP_REPORTS") != 0)
            std::fprintf(stderr, "%ld %ld\n", requests.load(), live.load());
    }
};

/// It lies on a page of its own, which a guard, the buffer's pages and another guard follow.
struct Mapping {
    void* base;
    size_t size;
};

Mapping& mapping_of(const void* data) {
    const auto address = reinterpret_cast<intptr_t>(data);
    return *reinterpret_cast<Mapping*>(address / page * page - 2 * page);
}

} // namespace

extern "C" {
Heap kiln_test_heap;
}

void* kiln_allocate(int64_t size) {
    Heap& heap = kiln_test_heap;
    const i64 number = heap.requests++;
    if ((number >= heap.first_refused && number < heap.end_refused) || size > i64{1} << 32)
        return nullptr;
    const i64 room = kiln::rt::round_up(size, page);
    const auto whole = static_cast<size_t>(room + 4 * page);
    void* base = mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED)
        std::abort();
    auto* first = reinterpret_cast<char*>(
        kiln::rt::round_up(reinterpret_cast<intptr_t>(base), page) + 2 * page);
    mprotect(first, static_cast<size_t>(room), PROT_READ | PROT_WRITE);
    mprotect(&mapping_of(first), page, PROT_READ | PROT_WRITE);
    mapping_of(first) = {base, whole};
    ++heap.live;
    char* data = heap.guards_start != 0 ? first : first + room - size;
    std::memset(data, heap.guards_start != 0 ? 0x7f : 0xff, static_cast<size_t>(size));
    return data;
}

void kiln_free(void* data) {
    if (data == nullptr)
        return;
    const Mapping mapping = mapping_of(data);
    munmap(mapping.base, mapping.size);
    --kiln_test_heap.live;
}
