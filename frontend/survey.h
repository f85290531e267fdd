// What lowering learns about each place in the source, for an editor.
#pragma once

#include "frontend/syntax/ast.h"
#include "ir/record.h"

#include <map>
#include <optional>

namespace kiln::frontend {

struct Survey {
    /// A name that no program uses. An editor writes it into the source to ask what may stand
    /// there.
    static constexpr std::string_view cursor = "__cursor__";

    struct Mention {
        std::vector<std::string> types; // one for each instance that differs
        ir::Location definition;        // of a variable or a member, if the source has one
    };
    struct Candidate {
        std::string name;
        std::string type;
    };

    /// By the token: a name, an operator, or the bracket of an index or a list.
    std::map<const char*, Mention> mentions;
    std::map<const ast::Shape*, ir::RecordPtr> shapes; // null for one that has an error
    /// The variables or the members that `cursor` could be, if lowering came to it.
    std::optional<std::vector<Candidate>> candidates;
};

} // namespace kiln::frontend
