// `kiln bench`: times one kernel on the fast and on the reference path.
#include "driver/commands/commands.h"
#include "driver/commands/common.h"
#include "driver/commands/kernel_call.h"
#include "driver/files.h"
#include "driver/toolchain/target.h"
#include "kiln/abi/dtypes.h"

#include <llvm/ADT/AddressRanges.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include <chrono>
#include <cstring>

namespace kiln::driver {
namespace {

/// The memory of the `mut` arguments as it was given, so that every call does the same work.
class MutSnapshot {
public:
    MutSnapshot(const ir::Signature& signature, const std::vector<Value>& values) {
        llvm::AddressRanges ranges; // the fields of structs overlap
        for (const auto [parameter, value] : llvm::zip(signature.parameters, values))
            for (const kiln_array& array : value.arrays)
                if (parameter.is_mut && product(extents_of(array)) != 0)
                    ranges.insert(range_of(array));
        for (const llvm::AddressRange& range : ranges) {
            char* start = reinterpret_cast<char*>(range.start());
            pieces_.emplace_back(start, std::string(start, range.size()));
        }
    }

    bool is_empty() const { return pieces_.empty(); }

    void restore() const {
        for (const auto& [start, bytes] : pieces_)
            std::memcpy(start, bytes.data(), bytes.size());
    }

private:
    /// No stride of a value from the command line is negative.
    static llvm::AddressRange range_of(const kiln_array& array) {
        std::int64_t size = rt::dtype_info[array.dtype].size;
        for (int axis = 0; axis < array.rank; ++axis)
            size += (array.extents[axis] - 1) * array.strides[axis];
        const auto start = reinterpret_cast<std::uint64_t>(array.data);
        return {start, start + size};
    }

    std::vector<std::pair<char*, std::string>> pieces_;
};

struct PathTiming {
    std::string path;
    std::string reason; // why the fast path was not taken
    std::int64_t calls = 0;
    double median = 0; // in seconds for one call
    double fastest = 0;
};

PathTiming time_path(KernelCall& call, const MutSnapshot& snapshot, kiln_dispatch dispatch,
                     double seconds) {
    using Clock = std::chrono::steady_clock;
    const auto since = [](Clock::time_point start) {
        return std::chrono::duration<double>(Clock::now() - start).count();
    };
    kiln_call record = {};
    record.options.dispatch = dispatch;
    const auto time_calls = [&](std::int64_t count) {
        snapshot.restore();
        const auto start = Clock::now();
        for (std::int64_t i = 0; i < count; ++i)
            call.invoke(record);
        return since(start) / static_cast<double>(count);
    };

    // The first call starts threads and touches pages. It counts only if there is no time for more.
    const auto start = Clock::now();
    std::vector<double> samples = {time_calls(1)};
    std::int64_t calls = 1;
    // Short calls are timed in batches, which hides the time that the clock takes.
    constexpr double shortest_sample = 20e-6;
    constexpr std::size_t most_samples = 1'000'000;
    for (std::int64_t batch = 1; since(start) < seconds && samples.size() < most_samples;) {
        samples.push_back(time_calls(batch));
        calls += batch;
        if (snapshot.is_empty() && samples.back() * static_cast<double>(batch) < shortest_sample)
            batch *= 2;
    }
    if (samples.size() > 1)
        samples.erase(samples.begin());
    std::ranges::sort(samples);
    constexpr const char* names[] = {"", "fast", "staged", "reference"};
    return {names[record.path], dispatch == KILN_DISPATCH_ON ? record.message : "", calls,
            samples[samples.size() / 2], samples.front()};
}

/// Of the arrays that a call is given and gives. A `mut` one is both.
std::int64_t bytes_moved(const ir::Signature& signature, const std::vector<Value>& values) {
    std::int64_t bytes = 0;
    for (const auto [i, value] : llvm::enumerate(values)) {
        const bool is_mut = i < signature.parameters.size() && signature.parameters[i].is_mut;
        for (const kiln_array& array : value.arrays)
            bytes +=
                (is_mut ? 2 : 1) * product(extents_of(array)) * rt::dtype_info[array.dtype].size;
    }
    return bytes;
}

/// To three digits, in the largest unit that leaves at least 1. Each is 1,000 of the one before.
std::string with_unit(double value, std::initializer_list<const char*> units) {
    const auto* unit = units.begin();
    for (; value >= 999.5 && unit + 1 != units.end(); ++unit)
        value /= 1000;
    return llvm::formatv(value < 999.5 ? "{0} {2}" : "{1:F0} {2}", llvm::format("%.3g", value),
                         value, *unit);
}

struct BenchReport {
    std::string kernel;
    std::int64_t bytes;
    PathTiming fast;
    PathTiming reference;

    double rate(const PathTiming& timing) const {
        return static_cast<double>(bytes) / timing.median;
    }

    std::string text() const {
        const auto size = [](double n) { return with_unit(n, {"B", "kB", "MB", "GB", "TB"}); };
        const auto time = [](double s) { return with_unit(s * 1e9, {"ns", "us", "ms", "s"}); };
        constexpr const char* row = "{0,-10}{1,10}{2,10}{3,12}{4,10}\n";
        std::string text = kernel + " on " + std::string(host_isa().name) + ": " +
                           size(static_cast<double>(bytes)) + " of arrays in and out\n";
        text += llvm::formatv(row, "path", "median", "fastest", "rate", "calls");
        for (const PathTiming* timing : {&fast, &reference})
            text += llvm::formatv(row, timing->path, time(timing->median), time(timing->fastest),
                                  size(rate(*timing)) + "/s", timing->calls);
        if (fast.path != "fast")
            return text + "the fast path was not taken: " + fast.reason + "\n";
        return text + llvm::formatv("speed-up: {0:F1}x\n", reference.median / fast.median).str();
    }

    std::string json() const {
        llvm::json::Array paths;
        for (const PathTiming* timing : {&fast, &reference})
            paths.push_back(llvm::json::Object{{"path", timing->path},
                                               {"reason", timing->reason},
                                               {"calls", timing->calls},
                                               {"seconds", timing->median},
                                               {"fastest_seconds", timing->fastest},
                                               {"bytes_per_second", rate(*timing)}});
        return llvm::formatv(
            "{0:2}\n", llvm::json::Value(llvm::json::Object{{"kernel", kernel},
                                                            {"isa", std::string(host_isa().name)},
                                                            {"bytes", bytes},
                                                            {"paths", std::move(paths)}}));
    }
};

} // namespace

void execute(const BenchCommand& command) {
    const Compilation compilation(command.file, command.source);
    require_no_errors(compilation);
    const std::optional<std::size_t> index = named_kernel(command, compilation);
    if (!index)
        usage_error("give --kernel NAME to pick from " + command.file + "; " +
                    kernel_list(compilation.interface()));
    const ir::KernelInterface& kernel = compilation.interface().kernels[*index];
    const ir::Signature& signature = kernel.instances.front();

    // Code for `verify` has both paths.
    KernelCall call(
        compilation, *index,
        read_arguments(compilation, *index, match_arguments(command, compilation, *index)),
        KILN_DISPATCH_VERIFY);
    const MutSnapshot snapshot(signature, call.values());
    const PathTiming fast = time_path(call, snapshot, KILN_DISPATCH_ON, command.seconds);
    const PathTiming reference = time_path(call, snapshot, KILN_DISPATCH_OFF, command.seconds);
    const BenchReport report{kernel.name, bytes_moved(signature, call.values()), fast, reference};
    print(command.json ? report.json() : report.text());
}

} // namespace kiln::driver
