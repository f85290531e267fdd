#include "frontend/lower/types.h"

#include "frontend/limits.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/expressions.h"
#include "frontend/lower/hints.h"
#include "frontend/lower/lengths.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

/// `scalars` counts the fields so far.
ir::Member resolve_member(Context& cx, const ast::Port& field, double& scalars) {
    ir::Member member{field.name.text, resolve_element(cx, field.type.element), {}, 0};
    const auto* record = std::get_if<ir::RecordPtr>(&member.element);
    double count = record != nullptr ? static_cast<double>(ir::fields_of(**record).size()) : 1;
    for (const ast::Expr& extent : field.type.extents) {
        const Value length = to_index(cx, lower_expression(cx, *extent), "an extent").value;
        if (!length.is_constant() || length.as_integer() < 1)
            cx.fail("bad-extent", "the extent of a field must be a positive constant");
        member.extents.push_back(length.as_integer());
        count *= length.as_real();
    }
    cx.at(field.name.location);
    if (field.type.batched)
        cx.fail("bad-extent", "a field cannot have `...`");
    scalars += count;
    if (scalars > max_record_scalars)
        cx.fail("too-large",
                "a shape holds at most " + std::to_string(max_record_scalars) + " scalars");
    return member;
}

ir::RecordPtr resolve_shape(Context& cx, const Global& global) {
    const ast::Shape& shape = *global.as<ast::Shape>();
    if (std::ranges::contains(cx.in_progress, &shape))
        cx.fail("cycle", quote(shape.name.text) + " contains itself");
    if (const auto [known, is_new] = cx.shapes.emplace(&shape, nullptr); !is_new)
        return known->second != nullptr ? known->second : throw SourceError();

    const auto deeper = cx.descend();
    Frame frame(*global.file, nullptr);
    const llvm::SaveAndRestore in_frame(cx.frame, &frame);
    const llvm::SaveAndRestore reported(cx.is_trial, false); // since it is resolved only once
    cx.in_progress.push_back(&shape);
    std::vector<ir::Member> members;
    double scalars = 0;
    for (const ast::Port& field : shape.fields) {
        cx.recovering([&] {
            cx.at(field.name.location);
            if (std::ranges::contains(members, field.name.text, &ir::Member::name))
                cx.fail("duplicate-name", quote(field.name.text) + " is declared twice");
            members.push_back(resolve_member(cx, field, scalars));
        });
    }
    cx.in_progress.pop_back();
    cx.at(shape.name.location);
    if (shape.fields.empty())
        cx.fail("empty-shape", "a shape needs at least one field");
    if (members.size() != shape.fields.size())
        throw SourceError();
    return cx.shapes[&shape] = ir::lay_out(shape.name.text, std::move(members));
}

ir::Extent signature_extent(Context& cx, const Scalar& length) {
    const std::optional<ir::Extent> extent = exact_extent(length);
    if (!extent)
        cx.fail("bad-extent", "this extent cannot be worked out from the arguments",
                "use `+`, `-`, `*` and `div` on constants, other extents and integer parameters");
    return *extent;
}

} // namespace

std::optional<ScalarType> find_scalar_type(const Context& cx, const std::string& name) {
    const auto argument = cx.frame->type_arguments.find(name);
    return argument != cx.frame->type_arguments.end() ? argument->second
                                                      : ir::scalar_type_named(name);
}

ir::Element resolve_element(Context& cx, const ast::Name& name) {
    cx.at(name.location);
    if (const std::optional<ScalarType> scalar = find_scalar_type(cx, name.text))
        return *scalar;
    const Global* global = cx.find_global(name.text);
    if (global != nullptr && global->as<ast::Shape>() != nullptr) {
        ir::RecordPtr record = resolve_shape(cx, *global);
        cx.at(name.location);
        return record;
    }
    const HostStruct* host = global != nullptr ? global->as<HostStruct>() : nullptr;
    if (host == nullptr)
        cx.fail("unknown-type", quote(name.text) + " is not a type", type_hint(cx, name.text));
    if (host->record == nullptr)
        cx.fail("bad-host-type", quote(name.text) + " cannot be a shape: " + host->obstacle);
    return host->record;
}

ir::Shape batch_axes(Context& cx) {
    if (!cx.frame->batch)
        cx.fail("bad-extent", "no parameter says what `...` stands for");
    return *cx.frame->batch;
}

Type resolve_type(Context& cx, const ast::Type& type) {
    Type resolved{resolve_element(cx, type.element), {}};
    if (type.batched)
        resolved.shape = batch_axes(cx);
    std::vector<Scalar> lengths;
    for (const ast::Expr& extent : type.extents) {
        lengths.push_back(to_index(cx, lower_expression(cx, *extent), "an extent"));
        if (cx.extents.defining_signature)
            cx.extents.assume_nonnegative(signature_extent(cx, lengths.back()));
    }
    const ir::Shape named = checked_shape(cx, lengths);
    resolved.shape.insert(resolved.shape.end(), named.begin(), named.end());
    return resolved;
}

} // namespace kiln::frontend
