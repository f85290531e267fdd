// Makes one call while the C library refuses some requests for memory and threads. Each call has a
// process of its own, since the runtime asks for some things only once.
// Usage: starved CALL FIRST END, with the numbers of the requests to refuse. It prints how many
// there were in all, and a hash of all that the call gave, or "refused".
#include "starved.h"

#include "../hosts/check.h"

#include <algorithm>
#include <cerrno>
#include <dlfcn.h>
#include <string>
#include <sys/mman.h>
#include <utility>

extern "C" {
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void __libc_free(void* data);
}

namespace {

thread_local bool is_watched = false;
long requests = 0;
long first_refused = 0;
long end_refused = 0;
void* live[64];

/// libgomp ends the process if it cannot have the few bytes that it takes for itself.
bool counts(void* caller) {
    Dl_info place;
    return is_watched && dladdr(caller, &place) != 0 && !std::strstr(place.dli_fname, "libgomp");
}

bool is_refused() {
    const long number = requests++;
    errno = ENOMEM;
    return number >= first_refused && number < end_refused;
}

void* remembered(void* data) {
    return *std::ranges::find(live, nullptr) = data;
}

} // namespace

#define COUNTS counts(__builtin_return_address(0))
#define NEXT(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

extern "C" {

void* malloc(size_t size) noexcept {
    return !COUNTS ? __libc_malloc(size) : is_refused() ? nullptr : remembered(__libc_malloc(size));
}

void* calloc(size_t count, size_t size) noexcept {
    return COUNTS && is_refused() ? nullptr : __libc_calloc(count, size);
}

void free(void* data) noexcept {
    if (is_watched)
        std::ranges::replace(live, data, nullptr);
    __libc_free(data);
}

void* mmap(void* at, size_t size, int access, int flags, int file, off_t offset) noexcept {
    return COUNTS && is_refused() ? MAP_FAILED : NEXT(mmap)(at, size, access, flags, file, offset);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*),
                   void* data) noexcept {
    if (COUNTS && is_refused())
        return EAGAIN;
    const bool was_watched = std::exchange(is_watched, false);
    const int error = NEXT(pthread_create)(thread, attributes, run, data);
    is_watched = was_watched;
    return error;
}
}

namespace {

constexpr int64_t order = 130; // so that a matrix is mapped, and a vector is not

kiln_status through_a_saved_plan(kiln_array* a, kiln_array* b, kiln_array* result,
                                 kiln_call* call) {
    static char saved[1 << 20];
    starved_update_plan* made = nullptr;
    if (const kiln_status status = starved_update_plan_create(a, &made, call))
        return status;
    const int64_t size = kiln_plan_save(reinterpret_cast<kiln_plan*>(made), saved);
    starved_update_plan_destroy(made);
    kiln_plan* loaded = nullptr;
    if (const kiln_status status = kiln_plan_load(saved, size, &loaded))
        return status;
    made = reinterpret_cast<starved_update_plan*>(loaded);
    const kiln_status status = starved_update_plan_run(made, b, result, call);
    starved_update_plan_destroy(made);
    return status;
}

kiln_status make_call(std::string_view name, double* vector, kiln_array* result, kiln_call* call) {
    static const std::vector<double> matrix = noise<double>(order * order, 1);
    constexpr int64_t square[] = {order, order};
    kiln_array a = kiln_dense(matrix.data(), KILN_F64, 2, square);
    kiln_array b = kiln_vector(vector, KILN_F64, order);
    b.strides[0] *= name == "strided" ? 2 : 1;
    is_watched = true;
    if (name == "program")
        return kiln_module_starved()->invoke(1, nullptr, call);
    return name == "plan" ? through_a_saved_plan(&a, &b, result, call)
                          : starved_update(&a, &b, result, call);
}

void append(void* string, const char* bytes, int64_t size) {
    static_cast<std::string*>(string)->append(bytes, size);
}

} // namespace

int main(int, char** arguments) {
    first_refused = std::atol(arguments[2]);
    end_refused = std::atol(arguments[3]);
    const std::vector<double> before = noise<double>(2 * order, 2);
    std::vector<double> vector = before;
    std::string given;
    given.reserve(1 << 20);
    const kiln_output output = {append, &given};
    kiln_call call = {.options = {.threads = 3, .output = &output}};
    kiln_array result = {};

    const kiln_status status = make_call(arguments[1], vector.data(), &result, &call);
    CHECK(status == KILN_OK || (status == KILN_ERROR_MEMORY && vector == before && !result.data));
    if (result.data != nullptr)
        append(&given, static_cast<char*>(result.data), order * order * sizeof(double));
    kiln_free(result.data);
    is_watched = false;
    CHECK(std::ranges::count(live, nullptr) == std::ssize(live));

    append(&given, reinterpret_cast<char*>(vector.data()), 2 * order * sizeof(double));
    const std::string hash = std::to_string(std::hash<std::string>()(given));
    std::printf("%ld %s\n", requests, status == KILN_OK ? hash.c_str() : "refused");
}
