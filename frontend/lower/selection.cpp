#include "frontend/lower/selection.h"

#include "frontend/lower/arrays.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/lengths.h"
#include "frontend/lower/shapes.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

using ir::Builder;
using ir::Extent;
using ir::Shape;

template <class T>
bool is(const Selector& selector) {
    return std::holds_alternative<T>(selector);
}

/// Where the index along one axis of the source comes from.
struct SlicedAxis {
    Span span;
    std::size_t axis; // of the selection, without those of the index arrays
};
using SourceAxis = std::variant<SlicedAxis, Operand>;

/// `[0, -1]` counts from the end as `-1` does.
Operand counted_from_end(Context& cx, const Array& literal, const Extent& extent) {
    Values items;
    for (const Value& item : literal.items)
        items.push_back(item.as_integer() < 0 ? cx.builder.extent(extent + item.as_integer())
                                              : item);
    return array_of(cx, literal.type, literal.shape, items);
}

Value checked_element(Context& cx, const Operand& indices, const Values& at, const Extent& extent) {
    Scalar index = any_element(indices);
    index.value = element_at(cx.builder, indices, at);
    return checked_index(cx, {index, false}, extent);
}

/// Indices of type i64, every one of which is checked here.
Operand checked_index_array(Context& cx, const Subscript& subscript, const Extent& extent) {
    const Array& written = *subscript.value.as<Array>();
    if (!is_integer(written.type))
        cx.fail("not-an-integer", "an index must be an integer, but it is " + cx.describe(written),
                written.type == ScalarType::Bool
                    ? "a mask cannot pick elements; use `where(mask, a, b)`"
                    : "cast it with `i64(x)`");
    if (subscript.is_literal && written.type == ScalarType::I64) {
        for (const Value& item : written.items)
            checked_index(cx, {typed(item), true}, extent);
        return counted_from_end(cx, written, extent);
    }
    const Operand indices = reusable(cx, written);
    const auto check = [&](const Values& at) {
        checked_element(cx, indices, at, extent);
        return Values{};
    };
    if (is_unrolled(cx, written.shape))
        for (std::size_t i = 0; i < static_size(written.shape); ++i)
            check(indices_at(written.shape, i));
    else if (!is_surely_in_range(cx, any_element(indices), extent))
        cx.builder.sweep(map_over(written.shape, cx.origin("gather")), check);
    return indices;
}

/// Gives the list exactly one `...`, and returns how many axes that stands for.
std::size_t complete(Context& cx, const Operand& operand, std::vector<Selector>& selectors) {
    const Shape shape = shape_of(operand);
    const auto given = static_cast<std::size_t>(std::ranges::count_if(
        selectors, [](const Selector& s) { return is<Subscript>(s) || is<Slice>(s); }));
    if (given > shape.size() || selectors.empty())
        fail_index_count(cx, operand, given);
    if (shape.empty())
        require_numeric(cx, operand, "what is indexed");
    if (const auto* records = operand.as<Records>(); records != nullptr && !records->inner.empty())
        cx.fail("unsupported", "records inside a record take only one integer per axis",
                "take a field of them first");
    const auto ellipses = std::ranges::count_if(selectors, is<Ellipsis>);
    if (ellipses > 1)
        cx.fail("misplaced-ellipsis", "an index can hold only one `...`");
    if (ellipses == 0)
        selectors.emplace_back(Ellipsis{});
    return shape.size() - given;
}

class Selecting {
public:
    Selecting(Context& cx, Shape source) : cx_(cx), source_(std::move(source)) {}

    void add(const Selector& selector, std::size_t skipped_axes) {
        if (const auto* subscript = std::get_if<Subscript>(&selector))
            return add_index(*subscript);
        follows_index_ = false;
        if (const auto* slice = std::get_if<Slice>(&selector)) {
            require_named_axis(cx_, next_extent());
            add_span(span_of(cx_, *slice, next_extent()));
            is_rectangle_ = is_rectangle_ && trims_borders(*slice);
        } else if (is<NewAxis>(selector)) {
            shape_.emplace_back(1);
            is_rectangle_ = false;
        } else {
            for (std::size_t i = 0; i < skipped_axes; ++i)
                add_span({next_extent(), Value::index(0), 1});
        }
    }

    Selection finish() {
        const Shape gathered = common_shape(cx_, index_shapes_);
        for (SourceAxis& axis : axes_)
            if (auto* index = std::get_if<Operand>(&axis); index != nullptr && index->as<Array>())
                *index = broadcast(cx_, *index, gathered);
        const std::size_t place = gathered.empty() ? 0 : index_place_.value_or(0);
        const Shape shape = ir::join(ir::join(take(shape_, place), gathered), drop(shape_, place));
        if (!gathered.empty() && !shape_.empty())
            check_size(cx_, shape);
        check_axes(cx_, shape);
        const ir::Fills fills = !is_rectangle_     ? ir::Fills::Part
                                : shape == source_ ? ir::Fills::Whole
                                                   : ir::Fills::Most;
        return {shape, locating(place, gathered.size()), fills,
                gathered.empty() ? 0 : place + gathered.size()};
    }

private:
    const Extent& next_extent() const { return source_[axes_.size()]; }

    void add_span(const Span& span) {
        axes_.emplace_back(SlicedAxis{span, shape_.size()});
        shape_.push_back(span.length);
    }

    // The axes of the index arrays replace them if they stand together, and otherwise go first.
    void add_index(const Subscript& subscript) {
        require_named_axis(cx_, next_extent());
        const Operand index = subscript.value.as<Array>() != nullptr
                                  ? checked_index_array(cx_, subscript, next_extent())
                                  : typed(checked_index(cx_, subscript, next_extent()));
        if (!follows_index_)
            index_place_ = index_place_ ? 0 : shape_.size();
        follows_index_ = true;
        is_rectangle_ = false;
        index_shapes_.push_back(shape_of(index));
        axes_.emplace_back(index);
    }

    Locate locating(std::size_t place, std::size_t gathered) const {
        return [axes = axes_, place, gathered](Builder& b, const Values& indices) {
            const auto among_indices = std::span(indices).subspan(place, gathered);
            Values located;
            for (const SourceAxis& axis : axes) {
                if (const auto* sliced = std::get_if<SlicedAxis>(&axis))
                    located.push_back(sliced->span.index(
                        b, indices[sliced->axis + (sliced->axis < place ? 0 : gathered)]));
                else
                    located.push_back(
                        b.cast(element_at(b, std::get<Operand>(axis), ir::join({}, among_indices)),
                               ScalarType::I64));
            }
            return located;
        };
    }

    Context& cx_;
    Shape source_;
    std::vector<SourceAxis> axes_;
    Shape shape_;
    std::vector<Shape> index_shapes_;
    std::optional<std::size_t> index_place_;
    bool follows_index_ = false;
    bool is_rectangle_ = true; // whose sides are a constant distance from those of the source
};

} // namespace

Selection selection_of(Context& cx, const Operand& operand, std::vector<Selector> selectors) {
    const std::size_t skipped_axes = complete(cx, operand, selectors);
    Selecting selecting(cx, shape_of(operand));
    for (const Selector& selector : selectors)
        selecting.add(selector, skipped_axes);
    return selecting.finish();
}

Selection scattered_selection(Context& cx, const Operand& operand, const Operand& indices) {
    const auto* array = indices.as<Array>();
    const Shape target = shape_of(operand);
    if (array == nullptr || !is_integer(array->type) || target.size() != 1 || cx.per_element ||
        std::ranges::any_of(cx.extents.signature.parameters, &ir::Port::is_mut))
        return selection_of(cx, operand, {Subscript{indices, false}});
    require_named_axis(cx, target[0]);
    const auto locate = [&cx, held = reusable(cx, indices), extent = target[0]](Builder&,
                                                                                const Values& at) {
        return Values{checked_element(cx, held, at, extent)};
    };
    return {array->shape, locate, ir::Fills::Part, array->shape.size()};
}

Operand selected(Context& cx, const Operand& operand, const Selection& selection) {
    if (selection.fills == ir::Fills::Whole)
        return operand;
    if (selection.irregular_axes == 0 || operand.as<Records>() != nullptr)
        return moved(cx, operand, selection.shape, selection.locate);
    Array gathered =
        *moved(cx, reusable(cx, operand), selection.shape, selection.locate).as<Array>();
    gathered.only_moves = false;
    return gathered;
}

} // namespace kiln::frontend
