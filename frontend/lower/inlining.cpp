#include "frontend/lower/inlining.h"

#include "frontend/lower/access.h"
#include "frontend/lower/arrays.h"
#include "frontend/lower/assignments.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/expressions.h"
#include "frontend/lower/functions.h"
#include "frontend/lower/indexing.h"
#include "frontend/lower/inlined_size.h"
#include "frontend/lower/kernels.h"
#include "frontend/lower/lifting.h"
#include "frontend/lower/shapes.h"
#include "frontend/lower/types.h"

#include <algorithm>
#include <list>
#include <ranges>

namespace kiln::frontend {
namespace {

/// The name of its variable, and then those of its fields.
std::vector<std::string_view> path_of(const ast::Expression& commented_place) {
    const ast::Expression& place = uncommented(commented_place);
    if (const auto* variable = place.as<ast::Reference>())
        return {variable->name};
    std::vector<std::string_view> path = path_of(*place.operands[0]);
    if (const auto* member = place.as<ast::Member>())
        path.push_back(member->name);
    return path;
}

bool may_overlap(const ast::Expression& a, const ast::Expression& b) {
    return std::ranges::all_of(std::views::zip(path_of(a), path_of(b)),
                               [](const auto& names) { return get<0>(names) == get<1>(names); });
}

class Inliner {
public:
    Inliner(Context& cx, const ast::Expression& call, const Global& callee)
        : cx_(cx), call_(call), function_(*callee.as<ast::Function>()), file_(*callee.file) {}

    Operand lower() {
        if (std::ranges::contains(cx_.in_progress, &function_))
            cx_.fail("cycle", quote(function_.name.text) + " calls itself", "write it as a loop");
        match_arguments();
        Operands arguments = lower_arguments();
        choose_instance(arguments);
        cx_.at(call_.location);
        Operands results = is_lifted(arguments) ? run_lifted(arguments) : run(arguments);
        write_back(arguments);
        if (results.size() == 1)
            return results[0];
        Group group{{}, std::move(results)};
        for (const ast::Port& result : function_.results) {
            group.names.push_back(result.name.text);
            group.locations.push_back(result.name.location);
        }
        return group;
    }

private:
    const ast::Port& parameter(std::size_t i) const { return function_.parameters[i]; }

    std::string describe_parameter(std::size_t i) const {
        return "the parameter " + quote(parameter(i).name.text) + " of " +
               quote(function_.name.text);
    }

    void match_arguments() {
        const std::vector<ast::Name>& keywords = call_.as<ast::Call>()->keywords;
        const std::size_t count = function_.parameters.size();
        if (call_.operands.size() != count)
            cx_.fail("argument-count",
                     quote(function_.name.text) + " takes " + count_of(count, "argument") +
                         ", but is given " + std::to_string(call_.operands.size()),
                     function_.header);
        const std::size_t positional = count - keywords.size();
        syntax_ = call_.operands;
        std::fill(syntax_.begin() + static_cast<std::ptrdiff_t>(positional), syntax_.end(),
                  nullptr);
        for (std::size_t k = 0; k < keywords.size(); ++k) {
            std::size_t i = 0;
            while (i < count &&
                   (parameter(i).name.text != keywords[k].text || syntax_[i] != nullptr))
                ++i;
            cx_.at(keywords[k].location);
            if (i == count)
                cx_.fail("bad-argument",
                         "no parameter " + quote(keywords[k].text) + " is left to give",
                         function_.header);
            syntax_[i] = call_.operands[positional + k];
        }
    }

    /// A `mut` one is read last, so that it has what calls in the others have done to it.
    Operands lower_arguments() {
        Operands arguments(syntax_.size());
        for (std::size_t i = 0; i < syntax_.size(); ++i) {
            if (!parameter(i).is_mut) {
                arguments[i] = lower_argument(i);
                continue;
            }
            require_own_variable(i);
            places_.emplace_back(cx_, *syntax_[i]);
        }
        for (std::size_t i = 0; i < syntax_.size(); ++i)
            if (parameter(i).is_mut)
                arguments[i] = lower_argument(i);
        return arguments;
    }

    Operand lower_argument(std::size_t i) {
        if (uncommented(*syntax_[i]).as<ast::RecordLiteral>() == nullptr)
            return keep(cx_, lower_expression(cx_, *syntax_[i]));
        Frame callee(file_, &function_);
        const Type type = [&] {
            const llvm::SaveAndRestore in_callee(cx_.frame, &callee);
            return Type{resolve_element(cx_, parameter(i).type.element), {}};
        }();
        return lower_as(cx_, *syntax_[i], type, describe_parameter(i));
    }

    void require_own_variable(std::size_t i) {
        const std::string& name = assignable_root(cx_, *syntax_[i]).name;
        for (std::size_t j = 0; j < i; ++j) {
            if (parameter(j).is_mut && may_overlap(*syntax_[i], *syntax_[j]))
                cx_.fail("aliased-mut", quote(name) + " is passed as two `mut` arguments");
        }
    }

    /// An exact match, where literals count only if nothing else does; else the first safe one.
    void choose_instance(const Operands& arguments) {
        const std::vector<TypeArguments> instances = instances_of(cx_, function_);
        const auto rank = [&](const TypeArguments& instance) {
            std::array<int, 3> misses{};
            for (std::size_t i = 0; i < arguments.size(); ++i) {
                const auto chosen = instance.find(parameter(i).type.element.text);
                if (chosen == instance.end() || !arguments[i].is_numeric())
                    continue;
                if (!converts_implicitly(arguments[i], chosen->second))
                    misses[0] = 1;
                if (element_type(arguments[i]) != chosen->second)
                    misses[adapts(arguments[i]) ? 2 : 1] = 1;
            }
            misses[2] = misses[1] == 0 ? misses[2] : 0;
            return misses;
        };
        type_arguments_ = *std::ranges::min_element(instances, {}, rank);
    }

    bool lifts(std::size_t i, const Operand& argument) const {
        return is_single(parameter(i)) && !shape_of(argument).empty();
    }

    bool is_lifted(const Operands& arguments) const {
        for (std::size_t i = 0; i < arguments.size(); ++i)
            if (lifts(i, arguments[i]))
                return true;
        return false;
    }

    /// Gives an integer that every element shares a symbol out here, so that arrays of that extent
    /// can be stored.
    void share(std::size_t i, Operand& argument) {
        auto* scalar = std::get_if<Scalar>(&argument.kind);
        if (scalar == nullptr || cx_.per_element || !is_integer(scalar->value.element()) ||
            exact_extent(*scalar) ||
            (bounds_of(*scalar) && !is_used_in_extents(function_, parameter(i).name.text)))
            return;
        const ir::Extent symbol =
            cx_.extents.symbol_for(cx_.builder.cast(scalar->value, ScalarType::I64));
        scalar->bounds = Bounds{symbol, symbol};
    }

    /// Runs the function once per element of the arrays that were given for scalars.
    Operands run_lifted(Operands arguments) {
        if (std::ranges::any_of(function_.parameters, &ast::Port::is_mut))
            cx_.fail("unsupported", quote(function_.name.text) +
                                        " can only be applied per element if it changes nothing");
        std::vector<ir::Shape> shapes;
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            shapes.push_back(lifts(i, arguments[i]) ? shape_of(arguments[i]) : ir::Shape());
            share(i, arguments[i]);
        }
        const ir::Shape shape = common_shape(cx_, shapes);
        return for_each_element(cx_, shape, function_.name.text, [&](const Values& indices) {
            Operands elements = arguments;
            for (std::size_t i = 0; i < elements.size(); ++i)
                if (!shapes[i].empty())
                    elements[i] = element_of(
                        cx_, arguments[i], stretching(cx_, shapes[i], shape)(cx_.builder, indices));
            return run(elements);
        });
    }

    /// Whether the function, as a kernel, would let its `...` broadcast.
    bool lets_batches_broadcast() const {
        Context alone(cx_.diagnostics, cx_.shapes);
        alone.in_progress = cx_.in_progress;
        alone.inlined_expressions = cx_.inlined_expressions;
        alone.depth = cx_.depth;
        const auto kernel = lower_kernel(alone, file_, function_, type_arguments_);
        cx_.inlined_expressions = alone.inlined_expressions;
        return !kernel || kernel->signature.broadcasts;
    }

    /// The axes that `...` stands for.
    void bind_batch(const Operands& arguments) {
        std::vector<ir::Shape> batches;
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const ast::Type& type = parameter(i).type;
            const ir::Shape shape = shape_of(arguments[i]);
            if (type.batched)
                cx_.frame->batch.emplace();
            if (type.batched && shape.size() >= std::max<std::size_t>(type.extents.size(), 1))
                batches.push_back(take(shape, shape.size() - type.extents.size()));
        }
        if (batches.empty())
            return;
        cx_.at(call_.location);
        const bool differ = std::ranges::count(batches, batches[0]) != std::ssize(batches);
        broadcasts_ = differ && lets_batches_broadcast();
        cx_.frame->batch = broadcasts_ ? common_shape(cx_, batches) : batches[0];
    }

    void bind_axes(std::size_t i, const Operand& argument) {
        const ast::Type& type = parameter(i).type;
        const ir::Shape shape = shape_of(argument);
        const std::ptrdiff_t leading = std::ssize(shape) - std::ssize(type.extents);
        cx_.at(syntax_[i]->location);
        if (leading < 0 || (leading > 0 && !type.batched))
            cx_.fail("shape-mismatch", describe_parameter(i) + " has " +
                                           count_of(type.extents.size(), "axis", "axes") +
                                           ", but this is " + cx_.describe(argument));
        for (std::size_t axis = 0; axis < type.extents.size(); ++axis) {
            const ir::Extent& extent = shape[leading + axis];
            if (cx_.extents.involves_batch(extent))
                cx_.fail("shape-mismatch", describe_parameter(i) + " names an axis, but `...` may "
                                                                   "stand for any number of them");
            bind_extent_name(cx_, *type.extents[axis], [&](const std::string&) { return extent; });
        }
    }

    Variable& pass(std::size_t i, const Operand& argument) {
        const Type type = resolve_type(cx_, parameter(i).type);
        cx_.at(syntax_[i]->location);
        const bool may_grow = parameter(i).type.batched && !parameter(i).is_mut;
        const ir::Shape shape = shape_of(argument);
        const std::size_t named = parameter(i).type.extents.size();
        // Only the leading axes may be stretched.
        const bool stretches = may_grow && broadcasts_ &&
                               agree(cx_, drop(shape, shape.size() - named),
                                     drop(type.shape, type.shape.size() - named));
        const auto fit = stretches ? spread : may_grow ? fill : convert;
        const Operand value = fit(cx_, argument, type, describe_parameter(i));
        if (parameter(i).is_mut && type_of(argument).element != type.element)
            cx_.fail("type-mismatch", describe_parameter(i) + " is `mut`, so it needs exactly " +
                                          type.str() + ", but this is " + cx_.describe(argument));
        return declare_parameter(cx_, parameter(i), value);
    }

    /// Leaves the final values of the parameters in `arguments`.
    Operands run(Operands& arguments) {
        if (cx_.rehearsal == nullptr)
            return inline_body(arguments);
        return cx_.rehearsal->call(cx_, function_, arguments,
                                   [&] { return inline_body(arguments); });
    }

    Operands inline_body(Operands& arguments) {
        Frame frame(file_, &function_);
        frame.type_arguments = type_arguments_;
        const llvm::SaveAndRestore in_callee(cx_.frame, &frame);
        cx_.in_progress.push_back(&function_);
        // Extents may use scalar parameters, and each other, in any order.
        std::vector<const Variable*> variables(arguments.size());
        for (std::size_t i = 0; i < arguments.size(); ++i)
            if (is_single(parameter(i)))
                variables[i] = &pass(i, arguments[i]);
        for (std::size_t i = 0; i < arguments.size(); ++i)
            bind_axes(i, arguments[i]);
        bind_batch(arguments);
        for (std::size_t i = 0; i < arguments.size(); ++i)
            if (!is_single(parameter(i)))
                variables[i] = &pass(i, arguments[i]);
        std::vector<Type> result_types;
        for (const ast::Port& result : function_.results)
            result_types.push_back(resolve_type(cx_, result.type));

        Operands results = lower_function_body(cx_, result_types);
        cx_.in_progress.pop_back();
        for (std::size_t i = 0; i < arguments.size(); ++i)
            arguments[i] = variables[i]->value;
        return results;
    }

    void write_back(const Operands& finals) {
        for (std::size_t i = 0; i < finals.size(); ++i)
            if (parameter(i).is_mut)
                update_place(cx_, *syntax_[i], [&](const Operand& old) {
                    return convert(cx_, finals[i], type_of(old), describe_parameter(i));
                });
    }

    Context& cx_;
    const ast::Expression& call_;
    const ast::Function& function_;
    const SourceFile& file_;
    std::vector<ast::Expr> syntax_; // the argument of each parameter
    std::list<FixedPlace> places_;  // of the `mut` arguments
    TypeArguments type_arguments_;
    bool broadcasts_ = false; // the `...` of the arguments differ, and may
};

} // namespace

Operand inline_call(Context& cx, const ast::Expression& call, const Global& callee) {
    return Inliner(cx, call, callee).lower();
}

} // namespace kiln::frontend
