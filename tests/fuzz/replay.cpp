// An engine for the ordinary build, which has no coverage to steer by. It runs each seed, and then
// mutants of seeds, the same ones for the same count. After a crash, the input's file is still
// there.
//
// Usage: kiln_fuzzer [the fuzzer's options] MUTANTS FOLDER
#include "driver/files.h"
#include "tests/fuzz/fuzzer.h"

#include <filesystem>
#include <random>
#include <set>

namespace {

std::mt19937 chance;

void run_mutant(std::vector<std::uint8_t> input) {
    std::size_t size = input.size();
    input.resize(size + 1000);
    do
        size = LLVMFuzzerCustomMutator(input.data(), size, input.size(), chance());
    while (chance() % 3 == 0);
    LLVMFuzzerTestOneInput(input.data(), size);
}

} // namespace

/// Changes a byte, or cuts the input short.
std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t /*max_size*/) {
    if (size == 0)
        return 0;
    const std::size_t at = chance() % size;
    data[at] = static_cast<std::uint8_t>(chance());
    return chance() % 4 == 0 ? at : size;
}

int main(int argc, char** argv) {
    LLVMFuzzerInitialize(&argc, &argv);
    std::vector<std::vector<std::uint8_t>> seeds;
    const std::filesystem::directory_iterator folder(argv[argc - 1]);
    for (const std::filesystem::path& path : std::set<std::filesystem::path>(folder, {})) {
        const auto file = kiln::driver::read_file(path);
        seeds.emplace_back(file->getBufferStart(), file->getBufferEnd());
        LLVMFuzzerTestOneInput(seeds.back().data(), seeds.back().size());
    }
    const int mutants = std::stoi(argv[argc - 2]);
    chance.seed(mutants);
    for (int left = mutants; left > 0; --left)
        run_mutant(seeds[chance() % seeds.size()]);
}
