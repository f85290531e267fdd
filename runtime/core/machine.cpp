// Asks the CPU, /proc and the cgroup file system.
#include "kiln/core/machine.h"

#include <algorithm>
#include <atomic>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <mutex>
#include <optional>
#include <pthread.h>
#include <unistd.h>

extern "C" int omp_get_num_procs();

namespace kiln::rt {
namespace {

/// Reads fields from the first line of folder/name that matches the scanf format.
template <class... Fields>
bool scan(const char* folder, const char* name, const char* format, Fields*... fields) {
    char line[PATH_MAX];
    const int length = std::snprintf(line, sizeof line, "%s/%s", folder, name);
    std::FILE* file = length < PATH_MAX ? std::fopen(line, "re") : nullptr;
    if (file == nullptr)
        return false;
    bool found = false;
    while (!found && std::fgets(line, sizeof line, file) != nullptr)
        found = std::sscanf(line, format, fields...) == sizeof...(fields);
    std::fclose(file);
    return found;
}

std::optional<i64> number_in(const char* folder, const char* name, const char* format = "%ld") {
    i64 number = 0;
    return scan(folder, name, format, &number) ? std::optional(number) : std::nullopt;
}

/// The least `limit(folder)` of the process's cgroup and those above it. `entry` is the format of
/// its line in /proc/self/cgroup.
template <class Limit>
i64 cgroup_minimum(const char* mount, const char* entry, Limit limit) {
    char folder[PATH_MAX];
    char* group = folder + std::snprintf(folder, sizeof folder, "%s", mount);
    if (!scan("/proc/self", "cgroup", entry, group))
        return INT64_MAX;
    i64 least = limit(folder);
    while (char* slash = std::strrchr(group, '/')) {
        *slash = '\0';
        least = std::min(least, limit(folder));
    }
    return least;
}

constexpr const char* unified_mount = "/sys/fs/cgroup";
constexpr const char* unified_entry = "0::%2000[^\n]";

i64 cgroup_headroom(const char* mount, const char* entry, const char* limit_file,
                    const char* usage_file, const char* reclaimable_format) {
    return cgroup_minimum(mount, entry, [&](const char* folder) {
        const std::optional<i64> limit = number_in(folder, limit_file);
        if (!limit)
            return INT64_MAX;
        const i64 used = number_in(folder, usage_file).value_or(0) -
                         number_in(folder, "memory.stat", reclaimable_format).value_or(0);
        return *limit - std::max<i64>(used, 0);
    });
}

i64 measure_memory() {
    const i64 kilobytes = number_in("/proc", "meminfo", "MemAvailable: %ld").value_or(0);
    const i64 unified = cgroup_headroom(unified_mount, unified_entry, "memory.max",
                                        "memory.current", "inactive_file %ld");
    const i64 legacy =
        cgroup_headroom("/sys/fs/cgroup/memory", "%*d:memory:%2000[^\n]", "memory.limit_in_bytes",
                        "memory.usage_in_bytes", "total_inactive_file %ld");
    return std::max<i64>(0, std::min({kilobytes * 1024, unified, legacy}));
}

i64 cpu_quota() {
    return cgroup_minimum(unified_mount, unified_entry, [](const char* folder) {
        i64 quota = 0;
        i64 period = 0;
        const bool limited = scan(folder, "cpu.max", "%ld %ld", &quota, &period) && period > 0;
        return limited ? (quota + period - 1) / period : INT64_MAX;
    });
}

/// For a library that is loaded after the fork, and so never sees its handler run.
bool was_forked_before() {
    constexpr i64 forked_without_exec = 0x40; // PF_FORKNOEXEC
    char line[256] = "";
    scan("/proc/self", "stat", "%255[^\n]", &line[0]);
    const char* end_of_name = std::strrchr(line, ')'); // which may hold others
    i64 flags = 0;
    return end_of_name != nullptr &&
           std::sscanf(end_of_name, ") %*c %*d %*d %*d %*d %*d %ld", &flags) == 1 &&
           (flags & forked_without_exec) != 0;
}

/// A thread that only waits to be let go.
struct Idler {
    std::mutex gate;
    pid_t id = 0;

    static void* run(void* self) {
        Idler& idler = *static_cast<Idler*>(self);
        const std::scoped_lock passage(idler.gate);
        idler.id = gettid();
        return nullptr;
    }
};

} // namespace

kiln_isa detect_isa() {
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("x86-64-v4"))
        return KILN_ISA_V4;
    return __builtin_cpu_supports("x86-64-v3") ? KILN_ISA_V3 : KILN_ISA_DEFAULT;
#else
    return KILN_ISA_NEON;
#endif
}

i32 available_cpus() {
    // OpenMP knows the mask from before it pinned the thread.
    thread_local const auto count =
        static_cast<i32>(std::min<i64>(omp_get_num_procs(), cpu_quota()));
    return count;
}

i32 spare_threads(i32 most) {
    Idler idler;
    std::unique_lock hold(idler.gate);
    pthread_t thread = {};
    if (most <= 0 || pthread_create(&thread, nullptr, Idler::run, &idler) != 0)
        return 0;
    const i32 others = spare_threads(most - 1);
    hold.unlock();
    pthread_join(thread, nullptr);
    // It counts against the limits until the kernel has forgotten it, a moment later.
    while (tgkill(getpid(), idler.id, 0) == 0)
        sched_yield();
    return 1 + others;
}

i64 available_memory() {
    static std::atomic<std::time_t> measured_at = 0;
    static std::atomic<i64> bytes = 0;
    const std::time_t now = std::time(nullptr);
    if (measured_at != now) {
        bytes = measure_memory();
        measured_at = now;
    }
    return bytes;
}

bool is_forked_child() {
    static bool forked = was_forked_before();
    [[maybe_unused]] static const int registered =
        pthread_atfork(nullptr, nullptr, [] { forked = true; });
    return forked;
}

} // namespace kiln::rt
