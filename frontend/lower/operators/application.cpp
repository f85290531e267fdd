#include "frontend/lower/operators/application.h"

#include "frontend/lower/access.h"
#include "frontend/lower/arithmetic.h"
#include "frontend/lower/arrays.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/folds.h"
#include "frontend/lower/joining.h"
#include "frontend/lower/lengths.h"
#include "frontend/lower/matmul.h"
#include "frontend/lower/movement.h"
#include "frontend/lower/operators/closure.h"
#include "frontend/lower/operators/elements.h"
#include "frontend/lower/shapes.h"

namespace kiln::frontend::linear {
namespace {

using ir::Op;
using ir::Shape;

/// One case for each kind of node.
class Application {
public:
    Application(Context& cx, const Node& node, const Operand& x)
        : cx_(cx), node_(node), x_(rows_from(cx, x, 0, node.columns)), type_(element_type(x)),
          width_(drop(shape_of(x), 1)) {}

    Operand operator()(const Identity& /*kind*/) const { return x_; }
    Operand operator()(const Zero& /*kind*/) const { return zeros(); }
    Operand operator()(const Dense& kind) const { return times(kind, x_); }

    Operand operator()(const Diagonal& kind) const {
        Operand entries = cast(cx_, kind.entries, type_);
        if (!is_vector())
            entries = reshape(cx_, entries, ir::join(shape_of(entries), {1}));
        return kind.divides ? apply(cx_, Op::Div, {x_, entries}, "/")
                            : apply(cx_, Op::Mul, {entries, x_}, "*");
    }

    Operand operator()(const Chain& kind) const {
        const ir::Extent count = shape_of(kind.matrices)[0];
        const auto step = [&](const Value& counter, const Operand& x) {
            const Value which =
                kind.is_transposed
                    ? counter
                    : cx_.builder.apply(Op::Sub, {cx_.builder.extent(count - 1), counter});
            return times({element_of(cx_, kind.matrices, {which}), kind.is_transposed}, x);
        };
        return repeated(cx_, cx_.origin("compose"), "each factor needs the one before it", 0, count,
                        x_, step);
    }

    Operand operator()(const MatrixFree& kind) const {
        Operand result =
            is_vector() ? call_closure(cx_, *kind.forward, x_) : for_each_column(*kind.forward);
        check_closure(cx_, *kind.backward, type_);
        return result;
    }

    Operand operator()(const Scaled& kind) const {
        const Operand factor = cast(cx_, typed(kind.factor), type_);
        return apply(cx_, Op::Mul, {factor, applied(cx_, node_.parts[0], x_)}, "*");
    }

    Operand operator()(const Sum& /*kind*/) const {
        const Operand x = reusable(cx_, x_);
        Operands terms;
        for (const Tree& part : node_.parts)
            terms.push_back(applied(cx_, part, x));
        return total(terms);
    }

    Operand operator()(const Product& /*kind*/) const {
        Operand x = x_;
        for (const Tree& part : llvm::reverse(node_.parts))
            x = applied(cx_, part, x);
        return x;
    }

    Operand operator()(const Blocks& kind) const {
        const bool shares_input = kind.layout == Layout::Vertical;
        const Operand x = shares_input ? reusable(cx_, x_) : x_;
        Operands pieces;
        ir::Extent first;
        for (const Tree& part : node_.parts) {
            pieces.push_back(applied(cx_, part, rows_from(cx_, x, first, part->columns)));
            first = shares_input ? first : first + part->columns;
        }
        if (kind.layout != Layout::Horizontal)
            return held(cx_, concat(cx_, pieces, 0), "concat");
        pieces.insert(pieces.begin(), zeros());
        return total(pieces);
    }

    Operand operator()(const Stacked& kind) const {
        const Node& block = *node_.parts[0];
        const Operand x = kind.layout == Layout::Vertical
                              ? x_
                              : reshape(cx_, x_, ir::join({kind.count, block.columns}, width_));
        const Operand pieces = times(*block.as<Dense>(), x);
        return kind.layout == Layout::Horizontal ? total_of_stack(pieces) : end_to_end(pieces);
    }

private:
    bool is_vector() const { return width_.empty(); }
    Shape result_shape() const { return ir::join({node_.rows}, width_); }
    Operand zeros() const { return filled(cx_, type_, 0, result_shape()); }

    /// Both directions read the matrix along its rows.
    Operand times(const Dense& kind, const Operand& x) const {
        const Operand matrix = cast(cx_, kind.matrix, type_);
        if (is_vector())
            return kind.is_transposed ? vecmat(cx_, x, matrix) : matvec(cx_, matrix, x);
        return matmul(cx_, kind.is_transposed ? transpose_matrices(cx_, matrix) : matrix, x);
    }

    Operand total(const Operands& terms) const {
        Operand sum = relabelled(cx_, terms[0], result_shape());
        for (const Operand& term : llvm::drop_begin(terms))
            sum = apply(cx_, Op::Add, {sum, relabelled(cx_, term, result_shape())}, "+");
        return sum;
    }

    Operand total_of_stack(const Operand& terms) const {
        const Nest nest{cx_.origin("hstack"), is_unrolled(cx_, shape_of(terms))};
        const auto total_at = [nest, terms](ir::Builder& b, const Values& indices) {
            return chain(b, nest, take(shape_of(terms), 1), Op::Add,
                         Value::number(element_type(terms), 0), [&](const Values& block) {
                             return element_at(b, terms, ir::join(block, indices));
                         });
        };
        return computed_now(cx_, nest, computed_array(type_, result_shape(), total_at));
    }

    /// Placing the pieces lets their product write them there. A reshape would copy them.
    Operand end_to_end(const Operand& pieces) const {
        const Shape shape = shape_of(pieces);
        if (is_unrolled(cx_, shape) || cx_.extents.varies(shape))
            return reshape(cx_, pieces, result_shape());
        ir::Builder& b = cx_.builder;
        const auto place = [&](const Values& indices) {
            const Value row = b.position(take(shape, 2), std::span(indices).first(2));
            return ir::join({element_at(b, pieces, indices), row}, std::span(indices).subspan(2));
        };
        const Value empty = values_of(undefined(cx_, {type_, result_shape()}))[0];
        return stored_array(b.replace_part(empty, part_over(shape, cx_.origin("@")), place));
    }

    /// A loop, and not a lifted call, so that the fn may do all that it may for one vector.
    Operand for_each_column(Closure& closure) const {
        const ir::Origin origin = cx_.origin("matfree");
        const Operand columns = transpose(cx_, reusable(cx_, x_));
        const Shape shape = {width_[0], node_.rows};
        check_size(cx_, shape);
        const auto step = [&](const Value& j, const Operand& done) {
            const Operand y = call_closure(cx_, closure, element_of(cx_, columns, {j}));
            return stored_array(cx_.builder.replace_part(
                done.as<Array>()->stored, part_over({node_.rows}, origin),
                [&](const Values& i) { return Values{element_at(cx_.builder, y, i), j, i[0]}; }));
        };
        return transpose(cx_, repeated(cx_, origin, "its fn takes one column at a time", 0,
                                       width_[0], undefined(cx_, {type_, shape}), step));
    }

    static ir::Sweep part_over(const Shape& shape, const ir::Origin& origin) {
        ir::Sweep sweep = map_over(shape, origin);
        sweep.fills = ir::Fills::Part;
        return sweep;
    }

    Context& cx_;
    const Node& node_;
    Operand x_;
    ScalarType type_;
    Shape width_; // the axes of `x` after its first
};

} // namespace

Operand applied(Context& cx, const Tree& tree, const Operand& x) {
    constexpr std::size_t expressions_per_part = 20; // about what it would take to write one out
    cx.inlined_expressions += cx.is_inlining() ? expressions_per_part : 0;
    const auto deeper = cx.descend();
    return rows_from(cx, std::visit(Application(cx, *tree, x), tree->kind), 0, tree->rows);
}

} // namespace kiln::frontend::linear
