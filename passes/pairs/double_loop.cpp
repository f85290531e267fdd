#include "passes/pairs/double_loop.h"

namespace kiln::passes {
namespace {

using namespace ir;

Values counted_loop(Builder& builder, const Loop& loop, const Values& bounds, const Values& starts,
                    const char* counter_name,
                    llvm::function_ref<Values(const Value& counter, Values carried)> body) {
    const Value counter(Type::scalar(ScalarType::I64), counter_name);
    const Values carried = twins(starts);
    builder.open(join({counter}, carried));
    Region region = builder.close(body(counter, carried));
    return builder.loop(loop, bounds[0], bounds[1], starts, std::move(region));
}

Values read_record(Builder& builder, std::span<const Value> fields, const Value& index) {
    Values record;
    for (const Value& field : fields)
        record.push_back(builder.read(field, {&index, 1}));
    return record;
}

Values add_terms(Builder& builder, Rewriter& rewriter, const Node& node, const Values& arguments) {
    const PairTerms& pairs = *node.pair_terms();
    const std::size_t fields = node.operands.size();
    Values cells(arguments.begin() + 2, arguments.end());
    Values reads = {arguments[0], arguments[1]};
    for (std::size_t field = 0; field < pairs.reads; ++field)
        reads = join(reads, Values{cells[field], cells[fields + field]});
    const Values terms = rewriter.inline_region(node.body(), reads);
    auto term = terms.begin();
    for (std::size_t field = pairs.reads; const PairTerms::Sum& sum : pairs.sums) {
        for (std::size_t k = 0; k < 2 * sum.terms; ++k) {
            Value& cell = cells[field + k % 2 * fields];
            cell = builder.apply(operation_of(sum.combiner, cell.element()), {cell, *term++});
        }
        ++field;
    }
    return cells;
}

} // namespace

// Record i stays in scalars for the length of its row.
Values double_loop(Builder& builder, const Loop& outer, const Values& operands, std::size_t fields,
                   PairBody body) {
    const Value count = builder.extent(operands[0].type().shape[0]);
    const auto one_pair = [&](const Value& i, const Value& j, Values state) {
        const auto self = std::span(state).first(fields);
        const auto arrays = std::span(state).subspan(fields, fields);
        const Values other = read_record(builder, arrays, j);
        Values next =
            body(join(join(join({i, j}, self), other), std::span(state).subspan(2 * fields)));
        for (std::size_t f = 0; f < fields; ++f)
            next[fields + f] = builder.update(arrays[f], next[fields + f], {&j, 1});
        return next;
    };
    return counted_loop(
        builder, outer, {Value::index(0), count}, operands, "i",
        [&](const Value& i, const Values& state) {
            const Values self = read_record(builder, std::span(state).first(fields), i);
            const Values row =
                counted_loop(builder, {}, {builder.apply(Op::Add, {i, Value::index(1)}), count},
                             join(self, state), "j", [&](const Value& j, Values inner) {
                                 return one_pair(i, j, std::move(inner));
                             });
            Values next(row.begin() + static_cast<std::ptrdiff_t>(fields), row.end());
            for (std::size_t f = 0; f < fields; ++f)
                if (row[f] != self[f])
                    next[f] = builder.update(next[f], row[f], {&i, 1});
            return next;
        });
}

Values sums_as_double_loop(Builder& builder, Rewriter& rewriter, const Node& sums) {
    const Values fields = double_loop(
        builder, {false, sums.as<PairSums>()->origins, {}}, rewriter.mapped(sums.operands),
        sums.operands.size(),
        [&](const Values& arguments) { return add_terms(builder, rewriter, sums, arguments); });
    return {fields.end() - std::ssize(sums.results), fields.end()};
}

} // namespace kiln::passes
