// Hands each contraction that the host's code reaches to the GPU's tile templates.
//
//   walk [m, n] { s = loop k { s + f(i, k) * g(k, j) }  store(c, h(s)) }
//     =>   product [m, k, n] { i, k -> f }, { k, j -> g }, { i, j, s -> store(c, h(s)) }
//
// The templates call that code for each element as they fill a tile or finish it.
#include "ir/traversal.h"
#include "passes/passes.h"
#include "passes/products/part_copier.h"

namespace kiln::passes {
namespace {

using namespace ir;

class DeviceProductMaker {
public:
    DeviceProductMaker(Builder& builder, IndexAlgebra& algebra, const Contraction& contraction)
        : b_(builder), algebra_(algebra), c_(contraction) {
        product_.batch = element_count(c_.shape_of(Axis::Batch));
        product_.rows = element_count(c_.shape_of(Axis::Row));
        product_.columns = element_count(c_.shape_of(Axis::Column));
        product_.depth = c_.depth;
        product_.is_fused = c_.is_fused;
        product_.origins = c_.walk->as<Walk>()->origins;
    }

    void make() {
        Node node{{}, {c_.sum->operands[2]}, {}, {}, c_.walk->location};
        node.regions.push_back(factor(true));
        node.regions.push_back(factor(false));
        node.regions.push_back(finish());
        node.kind = product_;
        b_.append(std::move(node));
    }

private:
    struct Element {
        Extent matrix, row, column;
    };

    Element open(const Extent& rows, const Extent& columns, const Values& more = {}) {
        const auto index = [](const char* name) {
            return Value(Type::scalar(ScalarType::I64), name);
        };
        const Values indices = {index("matrix"), index("row"), index("column")};
        b_.open(join(indices, more));
        return {product_.batch == 1 ? 0 : algebra_.position(indices[0], product_.batch),
                algebra_.position(indices[1], rows), algebra_.position(indices[2], columns)};
    }

    Region factor(bool is_left) {
        const auto [matrix, row, column] =
            is_left ? open(product_.rows, product_.depth) : open(product_.depth, product_.columns);
        const Extent position =
            c_.position(algebra_, matrix, is_left ? row : 0, is_left ? 0 : column);
        return b_.close(
            {PartCopier(b_, algebra_, c_)
                 .factor(is_left ? c_.left : c_.right, position, is_left ? column : row)});
    }

    Region finish() {
        const Value sum(c_.sum->result().type(), "sum");
        const auto [matrix, row, column] = open(product_.rows, product_.columns, {sum});
        PartCopier(b_, algebra_, c_).finish(c_.position(algebra_, matrix, row, column), sum);
        return b_.close();
    }

    Builder& b_;
    IndexAlgebra& algebra_;
    const Contraction& c_;
    Product product_;
};

void make_products(Region& region, IndexAlgebra& algebra) {
    replace_contractions(region, algebra, [&](Builder& builder, const Contraction& found) {
        DeviceProductMaker(builder, algebra, found).make();
    });
    for (Node& node : region.nodes)
        if (node.is<Loop>() || node.is<If>())
            for (Region& inner : node.regions)
                make_products(inner, algebra);
}

} // namespace

void run_device_products(Function& function, const Target& /*target*/) {
    IndexAlgebra algebra(function.body);
    make_products(function.body, algebra);
}

} // namespace kiln::passes
