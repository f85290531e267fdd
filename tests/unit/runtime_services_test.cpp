// What the runtime does for a body: threads, the floating-point environment, memory and printing.
#include "tests/unit/runtime_fixture.h"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <functional>
#include <mutex>
#include <set>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace kiln::test {
namespace {

/// A fold whose result changes with any change to its tree.
struct TreeHash {
    Order order;
    i64 count;
    i64 words = 1; // of a partial result; each gets the hash
    mutable std::mutex lock = {};
    mutable std::set<std::thread::id> threads = {};
    mutable bool rounds_to_nearest = true;
    u64 result = 0;

    static u64 join(u64 left, u64 right) {
        return (left * 0x9e3779b97f4a7c15 ^ left >> 29) + right;
    }

    u64 serial(i64 first, i64 size) const {
        const i64 left = left_subtree(order, size);
        return left == 0 ? join(first + 1, size)
                         : join(serial(first, left), serial(first + left, size - left));
    }

    static void run(const void* closure, i64 first, i64 size, void* partial) {
        const auto& self = *static_cast<const TreeHash*>(closure);
        std::fill_n(static_cast<u64*>(partial), self.words, self.serial(first, size));
        const volatile f64 tiny = 1e-30;
        const std::scoped_lock guard(self.lock);
        self.threads.insert(std::this_thread::get_id());
        self.rounds_to_nearest &= 1 + tiny == 1;
    }

    static void combine(void* left, const void* right) {
        *static_cast<u64*>(left) = join(*static_cast<u64*>(left), *static_cast<const u64*>(right));
    }

    /// Whether the threaded result is the serial one.
    bool agrees(kiln_options options, f64 nanoseconds = 1e6) {
        thread_local TreeHash* current = nullptr;
        thread_local f64 estimate = 0;
        current = this;
        estimate = nanoseconds;
        threads.clear();
        const Body body = [](const Frame& frame) {
            std::vector<u64> partial(current->words);
            run_threaded(frame,
                         {current->order, current->count, estimate, 8 * current->words, current,
                          run, combine},
                         partial.data());
            current->result = partial[0];
            return KILN_OK;
        };
        return run_body(body, options).status == KILN_OK && result == serial(0, count);
    }
};

kiln_options with_threads(i32 threads) {
    kiln_options options = {};
    options.threads = threads;
    return options;
}

template <class T>
std::string printed(const std::vector<T>& values, const std::vector<i64>& shape,
                    Format format = {}) {
    static std::function<void(const Frame&)> action;
    action = [&](const Frame& frame) {
        print(frame, values.data(), dtype_of<T>, shape.data(), static_cast<i32>(shape.size()),
              format);
    };
    Captured captured;
    run_body([](const Frame& frame) { return action(frame), KILN_OK; }, captured.options());
    return captured.text;
}

template <class T>
std::string printed(T value, Format format = {}) {
    return printed(std::vector{value}, {}, format);
}

} // namespace

TEST_CASE("a job gives the result of its tree on any number of threads") {
    for (const Order order : {Order::Any, Order::Sequential, Order::Pairwise, Order::Blocked})
        for (const i64 count : {0, 1, 129, 1025, 5000, 65537, 300007})
            for (const i32 threads : {1, 2, 3, 8})
                CHECK(TreeHash{order, count}.agrees(with_threads(threads)));
    CHECK(TreeHash{Order::Blocked, 100000, 50000}.agrees(with_threads(3)));
}

TEST_CASE("a job uses the threads that were asked for, if its estimate repays them") {
    TreeHash job = {Order::Blocked, (1 << 18) + 1};
    for (const i32 threads : {1, 3, 8}) {
        REQUIRE(job.agrees(with_threads(threads)));
        CHECK(std::ssize(job.threads) == threads);
    }
    REQUIRE(job.agrees(with_threads(8), threading_threshold_ns));
    CHECK(job.threads.size() == 2);
    REQUIRE(job.agrees({}));
    CHECK(job.threads.size() <= std::thread::hardware_concurrency());
}

TEST_CASE("a host's executor replaces OpenMP") {
    i64 tasks = 0;
    const auto backwards = [](void* total, i64 count, void (*task)(void*, i64), void* data) {
        *static_cast<i64*>(total) += count;
        while (count-- > 0)
            task(data, count);
    };
    const kiln_executor executor = {backwards, &tasks, 5};
    kiln_options options = {};
    options.executor = &executor;
    TreeHash job = {Order::Pairwise, 100000};
    CHECK(job.agrees(options));
    CHECK(tasks == 5);
    CHECK(job.threads.size() == 1);
}

TEST_CASE("calls are right from several host threads, and in the child of a fork") {
    std::atomic<int> right = 0;
    const auto calls = [&] {
        for (int round = 0; round < 5; ++round)
            right += TreeHash{Order::Pairwise, 50000}.agrees(with_threads(2));
    };
    {
        const std::jthread other(calls);
        calls();
    }
    CHECK(right == 10);

    const pid_t child = fork();
    if (child == 0) {
        alarm(20);
        TreeHash job = {Order::Pairwise, 50000};
        _exit(job.agrees(with_threads(2)) && job.threads.size() == 1 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
}

TEST_CASE("bodies and workers run in the default floating-point environment") {
    TreeHash job = {Order::Any, 10000};
    std::fesetround(FE_UPWARD);
    const bool agrees = job.agrees(with_threads(9));
    const volatile f64 tiny = 1e-30;
    const volatile f64 after = 1 + tiny;
    std::fesetround(FE_TONEAREST);
    CHECK(agrees);
    CHECK(job.rounds_to_nearest);
    CHECK(after > 1);

    for (const f32 number : {0.0F, 1e-45F, -3e-39F, 1.5F}) {
        CHECK(widen(number) == static_cast<f64>(number));
        CHECK(narrow(widen(number)) == number);
    }
}

TEST_CASE("buffers are aligned, large ones are reused, and a failure is reported") {
    const Outcome outcome = run_body([](const Frame& frame) {
        for (const i64 size : {0, 1, 1000, 200000, 5000000}) {
            void* data = allocate(frame, size, 1);
            REQUIRE(data != nullptr);
            CHECK(reinterpret_cast<uintptr_t>(data) % 64 == 0);
            std::memset(data, 7, size);
            kiln_free(data);
        }
        auto* again = static_cast<char*>(allocate(frame, 5000000, 1));
        CHECK(again[4999999] == 7);
        kiln_free(again);
        CHECK(allocate(frame, i64{1} << 62, 8) == nullptr);
        return KILN_ERROR_MEMORY;
    });
    check_failed(outcome, KILN_ERROR_MEMORY,
                 "test: cannot allocate 4611686018427387904 elements of 8 bytes");
}

TEST_CASE("a long message is cut between characters") {
    const Outcome outcome = run_body([](const Frame& frame) {
        for (int i = 0; i < 300; ++i)
            report(frame, "\u00e9");
        return KILN_ERROR_VALUE;
    });
    CHECK(outcome.message.size() == KILN_MESSAGE_SIZE - 2);
    CHECK(outcome.message.ends_with("\u00e9"));
}

TEST_CASE("numbers and arrays print as the language says") {
    using enum Format::Style;
    CHECK(printed(6.0) == "6");
    CHECK(printed(-0.0) == "-0");
    CHECK(printed(1.5999999999999999) == "1.5999999999999999");
    CHECK(printed(0.1F) == "0.1");
    CHECK(printed(-1.25e-7) == "-0.000000125");
    CHECK(printed(1e23) == "100000000000000000000000");
    CHECK(printed(5e-324) == "0." + std::string(323, '0') + "5");
    CHECK(printed(std::vector<f64>{-NAN, INFINITY, -INFINITY}, {3}, {Fixed, 2}) ==
          "[nan inf -inf]");
    CHECK(printed(2.0 / 3, {Fixed, 9}) == "0.666666667");
    CHECK(printed(0.5, {Fixed, 5000}) == "0.5" + std::string(4999, '0'));
    CHECK(printed(-1234.5, {Scientific}) == "-1.2345e+03");
    CHECK(printed(1500, {Scientific, 2}) == "1.50e+03");
    CHECK(printed(i8{-3}, {Fixed, 1}) == "-3.0");
    CHECK(printed(UINT64_MAX) == "18446744073709551615");
    CHECK(printed(counting<u8>(4), {2, 2}) == "[[1 2] [3 4]]");
    CHECK(printed(counting(0), {2, 0}) == "[[] []]");
}

} // namespace kiln::test
