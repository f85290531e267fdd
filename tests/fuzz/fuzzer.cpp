// Usage: kiln_fuzzer --target=NAME --words=FILE --seeds=FOLDER [the engine's arguments]
//
// An input that makes Kiln throw is kept as finding-HASH, and the search goes on.
#include "tests/fuzz/fuzzer.h"

#include "driver/files.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/targets.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>

namespace kiln::fuzz {
namespace {

using llvm::StringRef;

struct Search {
    Target target = nullptr;
    std::unique_ptr<Mutator> mutator;
    std::set<std::uint64_t> valid;                // the hashes of the accepted inputs
    std::map<std::uint64_t, std::string> parents; // those that the engine has offered to mutate
    std::size_t inputs = 0;
    std::size_t accepted = 0;

    ~Search() { std::printf("%zu of %zu inputs were accepted\n", accepted, inputs); }
} search;

/// libFuzzer passes over the arguments that start with two dashes.
std::string option(std::span<char*> arguments, StringRef prefix) {
    for (StringRef argument : arguments)
        if (argument.consume_front(prefix))
            return argument.str();
    throw std::invalid_argument(prefix.str() + " is missing");
}

std::string content_of(const std::string& path) {
    return driver::read_file(path)->getMemBufferRef().getBuffer().str();
}

/// A corpus soon holds little but mistakes, whose mutants never get past the checker. So a valid
/// input often takes the place of one.
StringRef parent_for(StringRef offered, unsigned seed) {
    const std::uint64_t hash = llvm::xxh3_64bits(offered);
    if (search.valid.contains(hash))
        return search.parents.try_emplace(hash, offered).first->second;
    const auto other = search.parents.lower_bound(llvm::xxh3_64bits(std::to_string(seed)));
    return other != search.parents.end() && seed % 3 != 0 ? StringRef(other->second) : offered;
}

/// Keeps the shortest input for each message.
void keep_finding(StringRef input, StringRef message) {
    std::string kind = message.take_front(message.find('\n')).str();
    std::erase_if(kind, llvm::isDigit);
    const std::string path = "finding-" + llvm::utohexstr(llvm::xxh3_64bits(kind));
    if (!std::filesystem::exists(path))
        driver::print_error(path + ": " + message.take_front(2000).str() + "\n");
    else if (std::filesystem::file_size(path) <= input.size())
        return;
    std::ofstream(path, std::ios::binary) << input.str();
}

} // namespace
} // namespace kiln::fuzz

using namespace kiln::fuzz;

int LLVMFuzzerInitialize(int* argc, char*** argv) {
    const std::span arguments(*argv, *argc);
    search.target = target_named(option(arguments, "--target="));
    search.mutator = std::make_unique<Mutator>(content_of(option(arguments, "--words=")));
    const std::filesystem::directory_iterator seeds(option(arguments, "--seeds="));
    for (const std::filesystem::path& seed : std::set<std::filesystem::path>(seeds, {}))
        search.mutator->add_sample(content_of(seed));
    return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const StringRef input = llvm::toStringRef({data, size});
    ++search.inputs;
    try {
        if (search.target(input)) {
            ++search.accepted;
            search.valid.insert(llvm::xxh3_64bits(input));
        }
    } catch (const std::exception& error) {
        keep_finding(input, error.what());
    }
    return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                    unsigned seed) {
    if (seed % 8 == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    const StringRef parent = parent_for(llvm::toStringRef({data, size}), seed);
    return search.mutator->mutate(parent, seed).copy(reinterpret_cast<char*>(data), max_size);
}
