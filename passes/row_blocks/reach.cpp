#include "passes/row_blocks/reach.h"

#include "ir/variation.h"

namespace kiln::passes {
namespace {

using namespace ir;

class FootprintFinder {
public:
    FootprintFinder(IndexAlgebra& algebra, const Node& walk, std::size_t axes)
        : algebra_(algebra), axes_(axes), rows_(element_count(take(walk.as<Walk>()->domain, axes))),
          size_(element_count(drop(walk.as<Walk>()->domain, axes))) {
        const Value row = trial_position();
        position_ = algebra.position(row, rows_) * size_ +
                    (size_ == 1 ? 0 : algebra.position(trial_position(), size_));
        learn_at(algebra, walk, position_);
        visit(walk.body(), Variation(algebra, walk.body(), row), true);
    }

    Footprint found;

private:
    void visit(const Region& region, const Variation& down, bool is_in_every_row) {
        for (const Node& node : region.nodes) {
            if (is_access(node))
                note(node, down, is_in_every_row);
            const bool depends_on_row =
                (node.is<Walk>() && down.varies(node.as<Walk>()->count())) ||
                (node.is<If>() && down.varies(node.operands[0])) ||
                (node.is<Loop>() && (node.as<Loop>()->breaks || down.varies(node.operands[0]) ||
                                     down.varies(node.operands[1])));
            for (const Region& inner : node.regions)
                visit(inner, down, is_in_every_row && !depends_on_row);
        }
    }

    void note(const Node& access, const Variation& down, bool is_in_every_row) {
        const Value& buffer = access.operands[0];
        // What has a pitch is only read, and its rows are as good as dense ones.
        const Extent position = algebra_.unpitched(algebra_.of(access.operands[1]));
        Shape shape = buffer.type().shape;
        for (Extent& extent : shape)
            extent = algebra_.unpitched(extent);
        const std::optional<Extent> stride = is_in_every_row ? down.stride(position) : std::nullopt;
        found.add(buffer, stride ? Part{reach_of(shape, position, *stride), *stride} : Part());
        if (access.is<Store>())
            found.written.insert(buffer);
        found.reads_columns |= stride == 1 && found.strays.contains(buffer);
        found.divides_rows |= down.divides(access.operands[1]);
    }

    // If every row makes an access and none is out of range, then an offset that is the same in
    // each is bounded from below by the first row, and from above by the last.
    Reach reach_of(const Shape& shape, const Extent& position, const Extent& stride) const {
        if (stride * rows_ == element_count(shape))
            return Reach::Row;
        if (axes_ == 1 && !shape.empty() && stride == element_count(drop(shape, 1)))
            return Reach::Window;
        const Extent offset = position - position_;
        return stride == size_ && (offset == 0 || offset.divided_by(rows_ * size_))
                   ? Reach::Column
                   : Reach::Anywhere;
    }

    IndexAlgebra& algebra_;
    std::size_t axes_;
    Extent rows_;
    Extent size_;
    Extent position_;
};

} // namespace

Part joined(const Part& a, const Part& b) {
    const auto [narrow, wide] = std::minmax(a.reach, b.reach);
    const bool covers = narrow == wide || wide == Reach::Window;
    return covers && a.stride == b.stride ? Part{wide, a.stride} : Part();
}

void Footprint::add(const Value& buffer, const Part& part) {
    const auto [known, is_new] = parts.try_emplace(buffer, part);
    if (is_new)
        buffers.push_back(buffer);
    known->second = joined(known->second, part);
    if (part.reach != Reach::Row)
        strays.insert(buffer);
}

void Footprint::add(const Footprint& more) {
    for (const Value& buffer : more.buffers)
        add(buffer, more.parts.at(buffer));
    written.insert_range(more.written);
    strays.insert_range(more.strays);
}

Footprint footprint_of(IndexAlgebra& algebra, const Node& walk, std::size_t axes) {
    return FootprintFinder(algebra, walk, axes).found;
}

} // namespace kiln::passes
