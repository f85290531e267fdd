// Finds the terms that the body of a Pairs accumulates into each field.
#pragma once

#include "ir/builder.h"

namespace kiln::passes {

struct Accumulation {
    ir::PairTerms terms;
    ir::Region body;
    std::vector<std::size_t> read_fields;
    std::vector<std::size_t> summed_fields;
};

/// Why the pairs have to run one after another.
struct Obstacle {
    std::string field;
    ir::Location location;
    bool is_read = false; // otherwise it is assigned something that is not an accumulation
};

/// `pairs` carries no values. Bools are summed as bytes, and read as bytes.
std::variant<Accumulation, Obstacle> find_terms(const ir::Node& pairs);

} // namespace kiln::passes
