#include "driver/depfile.h"

#include "driver/failure.h"

#include <llvm/ADT/StringExtras.h>

namespace kiln::driver {
namespace {

using llvm::StringRef;

/// Make's way of quoting: a backslash before the character, and twice the backslashes before that.
std::string make_quoted(StringRef text, StringRef characters) {
    std::string quoted;
    std::size_t backslashes = 0;
    for (const char c : text) {
        if (characters.contains(c))
            quoted.append(backslashes + 1, '\\');
        quoted += c;
        backslashes = c == '\\' ? backslashes + 1 : 0;
    }
    return quoted;
}

std::string with_each(StringRef text, char old, StringRef replacement) {
    return llvm::join(llvm::split(text, old), replacement);
}

/// Make reads a name with one of `*?[` as a pattern of the shell.
std::string without_wildcards(StringRef path) {
    if (path.find_first_of("*?[") == StringRef::npos)
        return path.str();
    std::string pattern;
    for (const char c : path)
        pattern += StringRef("*?[\\").contains(c) ? std::string{'\\', c} : std::string{c};
    return pattern;
}

enum class Side : std::uint8_t { Target, Prerequisite };

std::string depfile_word(const std::string& path, Side side, bool is_for_make) {
    if (path.contains('\n'))
        usage_error("a depfile cannot name a path that holds a line break: " + path);
    std::string word = with_each(is_for_make ? without_wildcards(path) : path, '$', "$$");
    word = make_quoted(word, side == Side::Prerequisite ? "|" : is_for_make ? "%" : "");
    // Make looks for a semicolon twice, before and after it expands the line.
    word = make_quoted(make_quoted(word, " \t#:;"), ";");
    word.append(word.size() - StringRef(word).rtrim('\\').size(), '\\');
    // No backslash keeps the line from being an assignment.
    return is_for_make ? with_each(word, '=', "$(strip =)") : word;
}

} // namespace

std::string depfile_text(const std::vector<std::string>& targets,
                         const std::vector<std::string>& dependencies, bool is_for_make) {
    const auto as_target = [&](const std::string& path) {
        return depfile_word(path, Side::Target, is_for_make);
    };
    std::string text = llvm::join(llvm::map_range(targets, as_target), " ") + ":";
    for (const std::string& dependency : dependencies)
        text += " \\\n  " + depfile_word(dependency, Side::Prerequisite, is_for_make);
    text += "\n";
    for (const std::string& import : llvm::drop_begin(dependencies))
        text += "\n" + as_target(import) + ":\n";
    return text;
}

} // namespace kiln::driver
