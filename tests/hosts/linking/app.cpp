// Calls two modules as a large application would. The argument names the case to run.
#include "../check.h"
#include "first.h"
#include "kiln/cpp/dlpack.h"
#include "second.h"

#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <cfenv>
#include <thread>

namespace {

constexpr kiln::Options reference = {.dispatch = kiln::Dispatch::Off};
const std::vector<double> input = noise<double>(300'001, 1);

int thread_count() {
    std::FILE* status = std::fopen("/proc/self/status", "r");
    int count = 0;
    for (char line[256]; std::fgets(line, sizeof line, status) != nullptr;)
        std::sscanf(line, "Threads: %d", &count);
    std::fclose(status);
    return count;
}

void modules() {
    std::vector<first::Pt> pts = {{1, 5}, {2, 6}};
    first::move(pts);
    second::move(pts);
    CHECK(pts[0].x == 20 && pts[1].x == 30 && pts[1].mass == 6);
    CHECK(kiln_module_first() != kiln_module_second());
    // Allocated by one module, and freed by whichever kiln_free the linker chose.
    for (int round = 0; round < 3; ++round)
        CHECK(second::shrink(first::wave(input)).size() == input.size());
}

void forked() {
    const auto expected = first::wave(input, {.threads = 2});
    CHECK(thread_count() == 2);
    if (fork() == 0) {
        alarm(60);
        CHECK(same_bytes(first::wave(input, {.threads = 2}), expected));
        CHECK(same_bytes(second::shrink(input, {.threads = 2}), second::shrink(input, reference)));
        std::_Exit(0);
    }
    int status = -1;
    wait(&status);
    CHECK(status == 0);
}

void host_threads() {
    const auto work = [](std::uint64_t seed) {
        const std::vector<double> x = noise<double>(100'000 + seed, seed);
        const auto expected = first::wave(x, reference);
        for (int round = 0; round < 10; ++round)
            CHECK(same_bytes(first::wave(x, {.threads = 2}), expected));
    };
    const std::jthread other(work, 1);
    work(2);
}

void threads() {
    first::wave(input);
    second::shrink(input);
    std::printf("%d\n", thread_count());
}

void executor() {
    int64_t tasks = 0;
    auto run = [&](int64_t count, kiln::Task task) {
        std::vector<std::jthread> workers;
        for (int64_t i = count - 1; i >= 0; --i, ++tasks)
            workers.emplace_back(task, i);
    };
    const kiln_executor executor = kiln::executor(run, 5);
    CHECK(same_bytes(first::wave(input, {.executor = &executor}), first::wave(input, reference)));
    CHECK(tasks >= 5);
}

void dlpack() {
    DLManagedTensor* result = kiln::to_dlpack(first::wave(kiln::view(input.data(), {20, 30})));
    DLTensor& tensor = result->dl_tensor;
    CHECK(tensor.ndim == 2 && tensor.dtype.code == kDLFloat && tensor.dtype.bits == 64);
    tensor.ndim = 1; // the second column
    tensor.byte_offset = sizeof(double);
    const auto column = kiln::view(static_cast<double*>(tensor.data) + 1, {20}, {30});
    CHECK(same_bytes(second::shrink(kiln::from_dlpack(tensor)), second::shrink(column)));
    result->deleter(result);
}

bool flushes_subnormals() {
    const volatile double tiny = 0x1p-1060;
    return std::bit_cast<std::uint64_t>(tiny * 0.5) == 0;
}

/// A subnormal is an integer times the smallest one, so integers give the answer.
void float_environment() {
    CHECK(flushes_subnormals());
    std::fesetround(FE_UPWARD);
    std::vector<double> x;
    for (std::uint64_t i = 0; i < 200'000; ++i)
        x.push_back(std::bit_cast<double>(12 * i + 4));
    for (const kiln::Options& options : {reference, {.threads = 1}, {.threads = 2}}) {
        const auto y = second::shrink(x, options);
        for (std::uint64_t i = 0; i < x.size(); ++i)
            CHECK(std::bit_cast<std::uint64_t>(y[i]) == i);
    }
    CHECK(flushes_subnormals() && std::fegetround() == FE_UPWARD);
}

} // namespace

int main(int /*count*/, char** arguments) {
    const std::pair<std::string_view, void (*)()> cases[] = {
        {"modules", modules},
        {"fork", forked},
        {"host-threads", host_threads},
        {"threads", threads},
        {"dlpack", dlpack},
        {"executor", executor},
        {"float-environment", float_environment}};
    for (const auto& [name, run] : cases)
        if (name == arguments[1]) {
            run();
            return 0;
        }
    return 2;
}
