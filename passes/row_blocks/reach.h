// Which part of each buffer the rows of a walk touch.
#pragma once

#include "passes/nests/rows.h"

namespace kiln::passes {

enum class Reach : std::uint8_t {
    Row,    // its own, of as many as the walk has
    Window, // its own, and as many after that as the buffer has more rows than the walk
    Column, // its own place in any of several arrays of the walk's size, which follow each other
    Anywhere,
};

struct Part {
    Reach reach = Reach::Anywhere;
    ir::Extent stride; // from one row of the walk to the next, in elements
};

/// What covers both.
Part joined(const Part& a, const Part& b);

/// The buffers that a walk touches, when its first axes count the rows.
struct Footprint {
    ir::Values buffers;
    ir::ValueMap<Part> parts;
    ir::ValueSet written;
    ir::ValueSet strays;        // touched outside the row of the iteration, for all that is known
    bool reads_columns = false; // so it wants its lanes across many rows
    bool divides_rows = false;  // some position takes a quotient of the row's number

    void add(const ir::Value& buffer, const Part& part);
    void add(const Footprint& more);
};

/// The algebra then sees the body at a row and a column.
Footprint footprint_of(ir::IndexAlgebra& algebra, const ir::Node& walk, std::size_t axes);

} // namespace kiln::passes
