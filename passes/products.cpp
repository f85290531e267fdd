// Hands each contraction to the runtime's tile templates.
//
//   walk [m, n] { s = loop k { s + f(i, k) * g(k, j) }  store(c, h(s)) }
//     =>   product [m, k, n] { fill f }, { fill g }, { finish h }
//
// A factor or a result that is just a strided matrix is passed as one. Any other is computed block
// by block, as the templates pack it or finish it, so it is never stored whole. A right factor that
// a plan keeps in panels gives one product for each, which reads it in place.
#include "ir/traversal.h"
#include "ir/variation.h"
#include "passes/nests/index_rewriter.h"
#include "passes/passes.h"
#include "passes/products/contraction.h"
#include "passes/products/part_copier.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

enum class Matrix : std::uint8_t { Left, Right, Result };

class ProductMaker {
public:
    ProductMaker(Builder& builder, IndexAlgebra& algebra, SymbolSupply& symbols,
                 const ValueSet& spread, const Contraction& contraction)
        : b_(builder), algebra_(algebra), symbols_(symbols), spread_(spread), c_(contraction),
          rows_(element_count(c_.shape_of(Axis::Row))),
          columns_(element_count(c_.shape_of(Axis::Column))) {}

    void make() {
        const Origins& origins = c_.walk->as<Walk>()->origins;
        Walk batch{c_.shape_of(Axis::Batch), {}, Order::Any, origins, Spread::Threads};
        batch.is_shared = c_.is_shared(Axis::Batch);
        if (batch.count() == 1)
            return make_panels(origins);
        b_.walk(batch, [&](const Value& position) {
            batch_ = algebra_.position(position, batch.count());
            make_panels({});
            return Values();
        });
    }

private:
    /// The buffer of a right factor that lies as [panels, depth, width], or null.
    Value find_panels() {
        const Node* load = plain_access(Matrix::Right);
        if (load == nullptr || load->operands[0].type().shape.size() != 3 ||
            load->operands[0].type().shape[1] != c_.depth || c_.shape_of(Axis::Column).size() != 1)
            return {};
        const Extent& width = load->operands[0].type().shape[2];
        const Values indices = {trial_position(), trial_position()};
        learn_element(Matrix::Right, indices);
        const Extent column = algebra_.of(indices[1]);
        const Extent panel = algebra_.quotient(column, width);
        const Extent row = panel * c_.depth + algebra_.of(indices[0]);
        return panel != 0 && algebra_.of(load->operands[1]) == (row - panel) * width + column
                   ? load->operands[0]
                   : Value();
    }

    void make_panels(const Origins& origins) {
        panels_ = find_panels();
        if (!panels_)
            return make_one(origins, columns_);
        // Threads that take panels write the same rows, so they share out a tall product instead.
        constexpr std::int64_t tall_rows = 128;
        constexpr std::int64_t large_left = 1 << 16;
        const auto reaches = [&](const Extent& extent, std::int64_t least) {
            return b_.apply(Op::Le, {Value::index(least), b_.extent(extent)});
        };
        const Value is_tall =
            b_.apply(Op::And, {reaches(rows_, tall_rows), reaches(rows_ * c_.depth, large_left)});
        Region tall = walk_panels(origins, Spread::Nothing);
        b_.branch(is_tall, std::move(tall), walk_panels(origins, Spread::Threads));
    }

    Region walk_panels(const Origins& origins, Spread spread) {
        const Shape& shape = panels_.type().shape;
        b_.open();
        Walk across{{shape[0]}, {}, Order::Any, origins, spread};
        across.remark = "it reads the panels of its right factor in place";
        b_.walk(across, [&](const Value& panel) {
            const Value width = b_.extent(shape[2]);
            skipped_ = b_.apply(Op::Mul, {panel, width});
            const Value rest = b_.apply(Op::Sub, {b_.extent(columns_), skipped_});
            const Value taken =
                b_.apply(Op::Max, {b_.apply(Op::Min, {rest, width}), Value::index(0)});
            make_one({}, symbols_.bind(b_, "panel", taken, shape[2]));
            return Values();
        });
        return b_.close();
    }

    void make_one(const Origins& origins, const Extent& columns) {
        Product product{
            rows_, columns, c_.depth, c_.is_fused, {}, origins, c_.is_shared(Axis::Row)};
        Node node{{}, {c_.sum->operands[2]}, {}, {}, c_.walk->location};
        for (const Matrix matrix : {Matrix::Left, Matrix::Right, Matrix::Result}) {
            auto& strides = product.in_memory.at(static_cast<std::size_t>(matrix));
            strides = find_in_memory(matrix, node.operands);
            if (!strides)
                node.regions.push_back(block_code(matrix));
        }
        node.kind = std::move(product);
        b_.append(std::move(node));
    }

    /// Makes the algebra see the body at one element of a matrix. Returns the variations along its
    /// rows and its columns.
    std::array<Variation, 2> learn_element(Matrix matrix, const Values& indices) {
        const Extent row =
            algebra_.position(indices[0], matrix == Matrix::Right ? c_.depth : rows_);
        const Extent column =
            algebra_.position(indices[1], matrix == Matrix::Left ? c_.depth : columns_);
        learn_at(algebra_, *c_.walk, position_of(matrix, row, column));
        algebra_.assume(c_.sum->body().parameters[0], step_of(matrix, row, column));
        algebra_.learn(c_.sum->body());
        return {Variation(algebra_, c_.walk->body(), indices[0]),
                Variation(algebra_, c_.walk->body(), indices[1])};
    }

    Extent position_of(Matrix matrix, const Extent& row, const Extent& column) const {
        return c_.position(algebra_, batch_, matrix == Matrix::Right ? 0 : row,
                           matrix == Matrix::Left ? 0 : column);
    }

    static Extent step_of(Matrix matrix, const Extent& row, const Extent& column) {
        return matrix == Matrix::Left ? column : matrix == Matrix::Right ? row : 0;
    }

    /// The load that is all of a factor, or the store that is all that becomes of the sum.
    const Node* plain_access(Matrix matrix) const {
        const Node* found = nullptr;
        int stores = 0;
        for_each_node(*c_.walk, [&](const Node& node) {
            stores += node.is<Store>() ? 1 : 0;
            if (matrix == Matrix::Result
                    ? node.is<Store>() && node.operands[2] == c_.sum->result()
                    : node.is<Load>() &&
                          node.result() == (matrix == Matrix::Left ? c_.left : c_.right))
                found = &node;
        });
        return found != nullptr && !spread_.contains(found->operands[0]) &&
                       (matrix != Matrix::Result || stores == 1)
                   ? found
                   : nullptr;
    }

    /// Adds the buffer and the first position to `operands`.
    std::optional<Product::Strides> find_in_memory(Matrix matrix, Values& operands) {
        if (matrix == Matrix::Right && panels_) {
            operands =
                join(operands, Values{panels_, b_.apply(Op::Mul, {skipped_, b_.extent(c_.depth)})});
            return Product::Strides{panels_.type().shape[2], 1};
        }
        const Node* access = plain_access(matrix);
        if (access == nullptr)
            return std::nullopt;
        const Values indices = {trial_position(), trial_position()};
        const auto [down, along] = learn_element(matrix, indices);
        const std::optional<Extent> row = down.stride(access->operands[1]);
        const std::optional<Extent> column = along.stride(access->operands[1]);
        if (!row || !column || !algebra_.is_extent(*row) || !algebra_.is_extent(*column) ||
            (matrix == Matrix::Result && *column != 1))
            return std::nullopt;
        const Extent first = algebra_.of(access->operands[1]) - *row * algebra_.of(indices[0]) -
                             *column * algebra_.of(indices[1]);
        const ValueSet inner = defined_values(*c_.walk);
        if (algebra_.has_atom(
                first, [&](const auto& atom) { return atom.value && inner.contains(atom.value); }))
            return std::nullopt;
        const Value start = IndexRewriter(b_, algebra_).build(first);
        operands = join(operands, Values{access->operands[0], past_skipped(matrix, start)});
        return Product::Strides{*row, *column};
    }

    Value past_skipped(Matrix matrix, const Value& column) {
        return matrix == Matrix::Result ? b_.apply(Op::Add, {column, skipped_}) : column;
    }

    /// The length of the runs of columns within which no position takes a division, as the rows of
    /// an image are for a convolution. Nothing if there is only one.
    std::optional<Extent> run_length(Matrix matrix) {
        const Shape shape = c_.shape_of(Axis::Column);
        if (matrix == Matrix::Left || shape.size() == 1)
            return std::nullopt;
        const Variation along = learn_element(matrix, {trial_position(), trial_position()})[1];
        bool divides = false;
        for (const Node& outer : c_.walk->body().nodes)
            if ((&outer == c_.sum) == (matrix == Matrix::Right))
                for_each_node(outer, [&](const Node& node) {
                    divides |= is_access(node) && along.divides(node.operands[1]);
                });
        return divides ? std::optional(shape.back()) : std::nullopt;
    }

    /// What the runtime gives the code for a block.
    struct Block {
        Value first_row, rows, first_column, columns, stride, memory;
    };

    Region block_code(Matrix matrix) {
        const auto index = [](const char* name) {
            return Value(Type::scalar(ScalarType::I64), name);
        };
        Block block{index("first_row"),    index("rows"),
                    index("first_column"), index("columns"),
                    index("stride"),       Value(Type::buffer(c_.left.element(), {}), "block")};
        b_.open({block.first_row, block.rows, block.first_column, block.columns, block.stride,
                 block.memory});
        block.first_column = past_skipped(matrix, block.first_column);
        const std::optional<Extent> length = run_length(matrix);
        // As extents, the offsets are known not to wrap.
        const Value top = b_.extent(symbols_.bind(b_, "top", block.first_row));
        const Walk down{
            {symbols_.bind(b_, "height", block.rows)}, {}, Order::Any, {}, Spread::Nothing};
        b_.walk(down, [&](const Value& i) {
            const Row row{
                matrix, block.memory,
                b_.apply(Op::Sub, {b_.apply(Op::Mul, {i, block.stride}), block.first_column}),
                algebra_.position(b_.apply(Op::Add, {top, i}),
                                  matrix == Matrix::Right ? c_.depth : rows_)};
            if (length)
                walk_runs(row, block, *length);
            else
                walk_columns(row, block.first_column, block.columns, 0,
                             matrix == Matrix::Left ? c_.depth : columns_);
            return Values();
        });
        return b_.close();
    }

    /// One of a block.
    struct Row {
        Matrix matrix;
        Value memory;
        Value origin; // where in that its column 0 would be
        Extent number;
    };

    void walk_runs(const Row& row, const Block& block, const Extent& length) {
        const Value size = b_.extent(length);
        const Value end = b_.apply(Op::Add, {block.first_column, block.columns});
        const Value run(Type::scalar(ScalarType::I64), "run");
        const Value first_run = b_.apply(Op::Quotient, {block.first_column, size});
        const Value end_run = b_.divided_up(end, size);
        b_.open({run});
        const Value start = b_.apply(Op::Mul, {run, size});
        const Value first =
            b_.apply(Op::Max, {b_.apply(Op::Sub, {block.first_column, start}), Value::index(0)});
        const Value last = b_.apply(Op::Min, {b_.apply(Op::Sub, {end, start}), size});
        walk_columns(row, first, b_.apply(Op::Sub, {last, first}),
                     algebra_.position(run, columns_.divided_by(length).value_or(0)) * length,
                     length);
        b_.loop({}, first_run, end_run, {}, b_.close());
    }

    /// `first` and `count` pick columns from the `length` that follow those `skipped`.
    void walk_columns(const Row& row, const Value& first, const Value& count, const Extent& skipped,
                      const Extent& length) {
        const Value left = b_.extent(symbols_.bind(b_, "left", first));
        b_.walk({{symbols_.bind(b_, "width", count)}, {}, Order::Any, {}}, [&](const Value& j) {
            const Extent column = skipped + algebra_.position(b_.apply(Op::Add, {left, j}), length);
            const Extent position = position_of(row.matrix, row.number, column);
            PartCopier copier(b_, algebra_, c_);
            const Value place = b_.apply(Op::Add, {row.origin, copier.build(column)});
            if (row.matrix == Matrix::Result)
                copier.finish(position, b_.load(row.memory, place));
            else
                b_.store(row.memory, place,
                         copier.factor(row.matrix == Matrix::Left ? c_.left : c_.right, position,
                                       step_of(row.matrix, row.number, column)));
            return Values();
        });
    }

    Builder& b_;
    IndexAlgebra& algebra_;
    SymbolSupply& symbols_;
    const ValueSet& spread_;
    const Contraction& c_;
    Extent rows_;
    Extent columns_;
    Extent batch_;
    Value panels_;
    Value skipped_ = Value::index(0); // the columns before the current panel
};

} // namespace

void run_products(Function& function, const Target& target) {
    IndexAlgebra algebra(function.body);
    SymbolSupply symbols(function);
    const ValueSet spread = spread_buffers(function, target.layout);
    for_each_region(function.body, [&](Region& region) {
        replace_contractions(region, algebra, [&](Builder& builder, const Contraction& found) {
            ProductMaker(builder, algebra, symbols, spread, found).make();
        });
    });
}

} // namespace kiln::passes
