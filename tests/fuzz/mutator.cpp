#include "tests/fuzz/mutator.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kiln::fuzz {
namespace {

using llvm::StringRef;
using Token = Mutator::Token;
using Tokens = Mutator::Tokens;

bool is_in_word(char c) {
    return llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c);
}

bool is_in_operator(char c) {
    return StringRef("+-*/<>=!|&^@.").contains(c);
}

std::size_t token_size(StringRef text) {
    if (is_in_operator(text[0]))
        return text.take_while(is_in_operator).size();
    if (!is_in_word(text[0]) && text[0] != '%')
        return 1;
    const std::size_t size = 1 + text.drop_front().take_while(is_in_word).size();
    const StringRef rest = text.drop_front(size);
    const bool has_fraction =
        llvm::isDigit(text[0]) && rest.size() > 1 && rest[0] == '.' && llvm::isDigit(rest[1]);
    return has_fraction ? size + 1 + rest.drop_front().take_while(is_in_word).size() : size;
}

/// The first and the last token are line breaks of no width, so that all others have neighbours.
Tokens split(StringRef text) {
    Tokens tokens(1);
    while (!text.ltrim(' ').empty()) {
        const StringRef gap = text.drop_back(text.ltrim(' ').size());
        text = text.drop_front(gap.size());
        tokens.push_back({gap, text.take_front(token_size(text))});
        text = text.drop_front(tokens.back().text.size());
    }
    tokens.emplace_back();
    return tokens;
}

std::string join(const Tokens& tokens) {
    std::string text;
    for (const Token& token : tokens)
        text.append(token.gap).append(token.text);
    return text;
}

bool ends_line(const Token& token) {
    return token.text.empty() || token.text == "\n";
}

int depth_change(const Token& token) {
    if (token.text.size() != 1)
        return 0;
    return int{StringRef("([{").contains(token.text)} - int{StringRef(")]}").contains(token.text)};
}

bool is_number(StringRef word) {
    return !word.empty() && llvm::isDigit(word[0]);
}

} // namespace

Mutator::Mutator(StringRef dictionary) {
    for (const StringRef line : llvm::split(texts_.emplace_back(dictionary.trim()), '\n')) {
        Family& family = families_.emplace_back();
        for (const StringRef word : llvm::split(line, ' ')) {
            family.push_back(word);
            families_of_[word].push_back(&family);
        }
    }
}

void Mutator::add_sample(std::string text) {
    samples_.push_back(split(texts_.emplace_back(std::move(text))));
}

std::string Mutator::mutate(StringRef text, unsigned seed) {
    constexpr std::array edits = {&Mutator::swap_word, &Mutator::swap_word, &Mutator::swap_phrase,
                                  &Mutator::swap_phrase, &Mutator::swap_line};
    random_.seed(seed);
    Tokens tokens = split(text);
    const auto edit = any_of(edits);
    for (int tries = 0; tries < 20 && !(this->*edit)(tokens);)
        ++tries;
    return join(tokens);
}

bool Mutator::is_user_name(StringRef word) const {
    return !word.empty() && (is_in_word(word[0]) || word[0] == '%') && !is_number(word) &&
           !families_of_.contains(word);
}

StringRef Mutator::role_of(StringRef word) const {
    if (is_user_name(word) || is_number(word))
        return "operand";
    if (word.size() == 1 && StringRef("+-*/").contains(word))
        return "operator";
    return word;
}

/// A few tokens, or none, with whatever closes their brackets.
Mutator::Part Mutator::any_phrase(const Tokens& tokens, std::size_t start) {
    std::size_t end = start;
    int depth = 0;
    for (std::size_t items = below(5); end + 1 < tokens.size() && (items > 0 || depth > 0); ++end) {
        if (depth == 0 && (ends_line(tokens[end]) || depth_change(tokens[end]) < 0))
            break;
        items -= depth == 0 ? 1 : 0;
        depth += depth_change(tokens[end]);
    }
    return Part(tokens).subspan(start, end - start);
}

/// With its line break, and with the lines of any block that it opens.
Mutator::Part Mutator::any_line(const Tokens& tokens) {
    std::size_t start = 1 + below(tokens.size() - 1);
    while (!ends_line(tokens[start - 1]))
        --start;
    std::size_t end = start;
    for (int depth = 0; end + 1 < tokens.size();) {
        depth += depth_change(tokens[end]);
        if (ends_line(tokens[end++]) && depth <= 0)
            break;
    }
    return Part(tokens).subspan(start, end - start);
}

const Tokens& Mutator::any_donor(const Tokens& own) {
    return samples_.empty() || below(3) == 0 ? own : any_of(samples_);
}

/// One that was used a little earlier is likely to be in scope.
StringRef Mutator::name_before(const Tokens& tokens, std::size_t end) {
    StringRef name = "x";
    for (std::size_t skipped = 1 + below(8); end > 0 && skipped > 0;) {
        if (is_user_name(tokens[--end].text)) {
            name = tokens[end].text;
            --skipped;
        }
    }
    return name;
}

/// The graft's names, but for those that it declares, become names of its new surroundings.
void Mutator::transplant(Tokens& tokens, Part old, Part graft) {
    const auto start = old.data() - tokens.data();
    const Part before = Part(tokens).first(start);
    llvm::StringMap<StringRef> renamed;
    Tokens adapted(graft.begin(), graft.end());
    StringRef previous;
    for (Token& token : adapted) {
        const StringRef word = token.text;
        const bool is_declared = previous == "const" || previous == "var" || previous == "for";
        if (is_user_name(word) && !std::ranges::contains(before, word, &Token::text))
            token.text = renamed.try_emplace(word, is_declared ? word : name_before(tokens, start))
                             .first->second;
        previous = word;
    }
    if (!old.empty() && !adapted.empty())
        adapted.front().gap = old.front().gap;
    const auto at = tokens.erase(tokens.begin() + start, tokens.begin() + start + std::ssize(old));
    tokens.insert(at, adapted.begin(), adapted.end());
}

/// In one place or everywhere, which changes all of a kernel from one type or length to another.
bool Mutator::swap_word(Tokens& tokens) {
    const std::size_t at = below(tokens.size());
    const StringRef word = tokens[at].text;
    if (is_user_name(word)) {
        tokens[at].text =
            below(4) == 0 ? any_of(*families_of_["2"].front()) : name_before(tokens, at);
        return true;
    }
    const auto known = families_of_.find(is_number(word) ? word.contains('.') ? "1.0" : "1" : word);
    if (known == families_of_.end())
        return false;
    const StringRef other = any_of(below(20) == 0 ? any_of(families_) : *any_of(known->second));
    const bool is_everywhere = below(2) == 0;
    for (Token& token : tokens)
        if (is_everywhere ? token.text == word : &token == &tokens[at])
            token.text = other;
    return true;
}

/// For a phrase that stood between like neighbours.
bool Mutator::swap_phrase(Tokens& tokens) {
    const auto neighbours = [&](Part part) {
        return std::pair(role_of(part.data()[-1].text), role_of(part.data()[part.size()].text));
    };
    const Part old = any_phrase(tokens, 1 + below(tokens.size() - 1));
    const auto wanted = neighbours(old);
    for (int tries = 0; tries < 200; ++tries) {
        const Tokens& donor = any_donor(tokens);
        const Part graft = any_phrase(donor, 1 + below(donor.size() - 1));
        if (graft.size() + old.size() > 0 && neighbours(graft) == wanted) {
            transplant(tokens, old, graft);
            return true;
        }
    }
    return false;
}

/// Removes, adds or replaces one.
bool Mutator::swap_line(Tokens& tokens) {
    const Part old = any_line(tokens);
    const Part graft = below(4) == 0 ? Part() : any_line(any_donor(tokens));
    if (!graft.empty() && !old.empty() && graft[0].gap.empty() != old[0].gap.empty())
        return false; // only one of them is at the top level
    transplant(tokens, graft.empty() || below(3) == 0 ? old : old.first(0), graft);
    return true;
}

} // namespace kiln::fuzz
