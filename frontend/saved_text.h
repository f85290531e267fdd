// What editors and word processors do to a file of text, whichever language it is in.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>

namespace kiln::frontend {

/// Why the bytes are not UTF-8 text; empty if they are.
std::string encoding_fault(llvm::StringRef text);

/// Turns each carriage return that ends a line alone into a line feed. No byte moves.
void end_lines_with_feeds(std::string& text);

/// A spelling that people bring from elsewhere, or that an editor substitutes.
struct Habit {
    std::string_view spelling;
    std::string_view description;
    std::string_view hint;

    /// For a message about something else, which the habit may explain.
    std::string advice() const;
};

/// The first character in the text that only looks like ASCII, such as a curly quote.
std::optional<Habit> find_lookalike(llvm::StringRef text);

} // namespace kiln::frontend
