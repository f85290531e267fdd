// Edits text by whole tokens and lines, so that a good share of the mutants get past a parser.
#pragma once

#include <llvm/ADT/StringMap.h>

#include <deque>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace kiln::fuzz {

/// It knows no grammar. The dictionary says which words can stand for each other, and the samples
/// show what can stand between two tokens.
class Mutator {
public:
    /// Each line of the dictionary is a family of words.
    explicit Mutator(llvm::StringRef dictionary);

    void add_sample(std::string text);

    std::string mutate(llvm::StringRef text, unsigned seed);

    struct Token {
        llvm::StringRef gap; // the blanks before it
        llvm::StringRef text;
    };
    using Tokens = std::vector<Token>;

private:
    using Family = std::vector<llvm::StringRef>;
    using Part = std::span<const Token>;

    std::size_t below(std::size_t bound) { return random_() % bound; }
    const auto& any_of(const auto& range) { return range[below(std::size(range))]; }

    bool is_user_name(llvm::StringRef word) const;
    llvm::StringRef role_of(llvm::StringRef word) const;
    Part any_phrase(const Tokens& tokens, std::size_t start);
    Part any_line(const Tokens& tokens);
    const Tokens& any_donor(const Tokens& own);
    llvm::StringRef name_before(const Tokens& tokens, std::size_t end);
    void transplant(Tokens& tokens, Part old, Part graft);

    // Each says whether it found something to do.
    bool swap_word(Tokens& tokens);
    bool swap_phrase(Tokens& tokens);
    bool swap_line(Tokens& tokens);

    std::deque<Family> families_;
    llvm::StringMap<std::vector<const Family*>> families_of_;
    std::deque<std::string> texts_; // which the samples point into
    std::vector<Tokens> samples_;
    std::minstd_rand random_;
};

} // namespace kiln::fuzz
