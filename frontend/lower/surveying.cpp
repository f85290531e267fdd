#include "frontend/lower/surveying.h"

#include "frontend/lower/access.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cstring>

namespace kiln::frontend {
namespace {

/// A fn is also checked on its own, and has its own names for its extents there. One with no name
/// is only ever inlined.
bool is_surveying(const Context& cx) {
    return cx.survey != nullptr &&
           (!cx.is_inlining() || (cx.frame->function && cx.frame->function->name.text == "fn"));
}

std::string surveyed_type(const Context& cx, const Operand& value) {
    if (value.as<Poison>() != nullptr)
        return "";
    if (const auto* group = value.as<Group>()) {
        std::vector<std::string> members;
        for (const auto& [name, member] : llvm::zip(group->names, group->members))
            members.push_back((name.empty() ? "" : name + ": ") + surveyed_type(cx, member));
        return members.empty() ? "" : "(" + llvm::join(members, ", ") + ")";
    }
    if (value.as<LinearOperator>() != nullptr)
        return cx.describe(value);
    return cx.describe(type_of(value)) +
           (value.is_numeric() && adapts(value) ? " (or the type that it meets)" : "");
}

Survey::Mention& mention_at(const Context& cx, ir::Location place, const std::string& type) {
    Survey::Mention& mention = cx.survey->mentions[place.getPointer()];
    if (!type.empty() && !std::ranges::contains(mention.types, type))
        mention.types.push_back(type);
    return mention;
}

/// The signature declares an extent where it first names it.
ir::Location declaration_of(const Context& cx, const Variable& variable) {
    if (variable.location.isValid() || cx.frame->function == nullptr)
        return variable.location;
    const std::vector<ast::Port>& parameters = cx.frame->function->parameters;
    for (const ast::Port& parameter : parameters)
        if (parameter.name.text == variable.name)
            return parameter.name.location;
    for (const ast::Port& parameter : parameters)
        for (const ast::Expr& extent : parameter.type.extents)
            if (const auto* name = extent->as<ast::Reference>();
                name && name->name == variable.name)
                return extent->location;
    return {};
}

ir::Location declaration_of(const Context& cx, const Operand& owner, const std::string& member) {
    if (const auto* group = owner.as<Group>())
        for (const auto& [name, location] : llvm::zip(group->names, group->locations))
            if (name == member)
                return location;
    if (const auto* records = owner.as<Records>())
        for (const auto& [shape, record] : cx.shapes)
            for (const ast::Port& field : shape->fields)
                if (record == records->record && field.name.text == member)
                    return field.name.location;
    return {};
}

std::string member_type(Context& cx, const Operand& owner, const std::string& name) {
    const llvm::SaveAndRestore<Survey*> paused(cx.survey, nullptr);
    std::string type;
    cx.recovering([&] { type = surveyed_type(cx, member_of(cx, owner, name)); });
    return type;
}

std::vector<Survey::Candidate> member_candidates(Context& cx, const Operand& owner) {
    std::vector<Survey::Candidate> candidates;
    for (const std::string& name : member_names(cx, owner))
        if (!name.empty())
            candidates.push_back({name, member_type(cx, owner, name)});
    // To the parser, `k.other` is one name.
    const auto* element = owner.as<Records>();
    for (const Variable& variable : cx.frame->variables())
        if (const auto* other = variable.value.as<Records>();
            variable.name.ends_with(".other") && element != nullptr && element->position &&
            other->position && other->position->value != element->position->value)
            candidates.push_back({"other", surveyed_type(cx, variable.value)});
    return candidates;
}

} // namespace

void note_variable(const Context& cx, ir::Location place, const Variable& variable) {
    // Lowering makes up some variables, which the source does not show at that place.
    const llvm::StringRef name = llvm::StringRef(variable.name).split('.').first;
    if (is_surveying(cx) && !name.empty() && place.isValid() &&
        std::strncmp(place.getPointer(), name.begin(), name.size()) == 0)
        mention_at(cx, place, surveyed_type(cx, variable.value)).definition =
            declaration_of(cx, variable);
}

void note_value(const Context& cx, const Operand& value) {
    if (is_surveying(cx))
        mention_at(cx, cx.here(), surveyed_type(cx, value));
}

void note_name(Context& cx, const std::string& name) {
    if (!is_surveying(cx))
        return;
    if (const Variable* variable = cx.frame->find(name))
        note_variable(cx, cx.here(), *variable);
    if (name != Survey::cursor || cx.survey->candidates)
        return;
    cx.survey->candidates.emplace();
    for (const Variable& variable : cx.frame->variables())
        if (!variable.name.empty() && !variable.name.contains('.') &&
            cx.frame->find(variable.name) == &variable)
            cx.survey->candidates->push_back({variable.name, surveyed_type(cx, variable.value)});
}

void note_member(Context& cx, const Operand& owner, const std::string& name) {
    if (!is_surveying(cx))
        return;
    if (name == Survey::cursor && !cx.survey->candidates)
        cx.survey->candidates = member_candidates(cx, owner);
    else if (std::ranges::contains(member_names(cx, owner), name))
        mention_at(cx, cx.here(), member_type(cx, owner, name)).definition =
            declaration_of(cx, owner, name);
}

} // namespace kiln::frontend
