// Tools for writing C and C++ in which users' names and text stay names and text.
#pragma once

#include <llvm/ADT/StringSet.h>

#include <string>
#include <string_view>

namespace kiln::codegen {

/// A string literal that holds exactly these bytes.
std::string string_literal(std::string_view text);

/// One line that can neither end a comment of either kind nor continue it.
std::string comment_text(std::string_view text);

/// A valid identifier that is no keyword, reserved name or common macro of C or C++.
std::string identifier(std::string_view name);

/// Hands out identifiers that differ from each other.
class NameScope {
public:
    void reserve(std::string_view name) { taken_.insert(name); }
    std::string fresh(std::string_view wanted);
    /// For a name whose block has ended.
    void release(std::string_view name);

private:
    llvm::StringSet<> taken_;
    llvm::StringMap<int> next_suffix_;
};

/// Collects indented lines.
class Writer {
public:
    void line(std::string_view text = "");
    /// Writes the line, then indents.
    void open(std::string_view text);
    void indent() { ++depth_; }
    /// Outdents, then writes the line.
    void close(std::string_view text = "}");
    /// For a line such as `} else {`.
    void reopen(std::string_view text);

    const std::string& str() const { return text_; }

private:
    std::string text_;
    int depth_ = 0;
};

} // namespace kiln::codegen
