// The nodes of both IR levels. The array IR has immutable arrays; the buffer pass replaces them
// with memory, which gives the loop IR. Scalar code and control flow are common to both.
#pragma once

#include "ir/diagnostics.h"
#include "ir/operation.h"
#include "ir/signature.h"
#include "ir/value.h"
#include "kiln/abi/frame.h"

#include <array>
#include <variant>

namespace kiln::ir {

using rt::Order;

/// A construct of the source that a loop carries out, such as "self" or "sum".
struct Origin {
    std::string op;
    Location location;

    bool operator==(const Origin&) const = default;
};
using Origins = std::vector<Origin>;

/// For `kiln explain`.
struct Reason {
    std::string text;
    Location location; // of what it speaks of, if that is one place
};

/// One result of a sweep or a walk that combines terms.
struct Fold {
    Combiner combiner = Combiner::Sum;
    std::int64_t bins = 0; // if not 0, its term is Binned and its result an array of that length
};

/// The body of a `pairwise` that only accumulates:
/// { i, j, (self, other) per column read -> (self, other) per term of each sum }
/// Every record combines its terms in the order of the plain i < j loop.
struct PairTerms {
    struct Sum {
        Combiner combiner = Combiner::Sum;
        std::size_t terms = 1;
        bool has_other = true; // otherwise all terms of the other side are the identity
    };
    std::size_t reads = 0;
    std::vector<Sum> sums;
};

// Both levels

/// (operands...) -> result
struct Apply {
    Op op = Op::Add;
    bool relaxed = false; // written in a `fastmath` kernel
};

/// () -> i64
struct ExtentValue {
    Extent extent;
};

/// (i64): gives a symbol that is not in the signature its value, for the rest of the region.
struct Bind {
    Symbol symbol;
    std::optional<Extent> typical = std::nullopt; // for estimates made outside the region
};

/// (begin, end, starts...) { counter, carried... -> next..., [stop] } -> carried...
struct Loop {
    bool breaks = false; // the last yield ends the loop after this iteration
    Origins origins;     // set if the loop walks over data, in index order
    Reason why_ordered;
};

/// (condition) { -> results } { -> results } -> results
struct If {};

/// (condition, numbers...): fails the call unless the condition holds.
struct Check {
    kiln_status status = KILN_ERROR_VALUE;
    std::vector<std::string> text; // one piece more than there are numbers, which go between
};

/// (values...), each a scalar or an array
struct Print {
    struct Hole {
        ScalarType type;
        rt::Format format;
    };
    std::vector<std::string> text; // one piece more than there are holes
    std::vector<Hole> holes;
};

/// (position, term) -> the term of a fold with bins, which only its yield may use
struct Binned {};

/// (arrays and scalars...) -> arrays..., [scalar]
/// A routine of the runtime, which takes dense arrays and reports failure in its results. On
/// buffers, the `outputs` arrays that it gives are its last operands.
struct Intrinsic {
    std::string name; // of the function in runtime/primitives, with any template arguments
    std::size_t outputs = 0;
    Origins origins;
    std::string remark; // for `kiln explain`
};

/// (columns read..., sums..., [nanoseconds]) PairTerms -> sums...
/// On buffers it has no results, and updates the sums in place.
struct PairSums {
    PairTerms terms;
    Origins origins;
    int lanes = 0;          // 0 until vectorised
    bool is_shared = false; // the ranks share the work, on gathered columns
};

/// (elements read..., sums...) PairTerms -> sums...
/// PairSums across the lanes of the enclosing sweep, which has at most `capacity` elements.
struct LanePairs {
    PairTerms terms;
    int capacity = 0;
};

// Array IR

/// (fields..., carried...) { i, j, self..., other..., carried... -> self..., other..., carried... }
/// -> fields..., carried...
/// Runs its body for i ascending and j > i ascending, updating the fields in place.
struct Pairs {
    std::vector<std::string> fields; // their names
    Origins origins;
    std::string why_ordered; // why there are carried values
};

/// Which elements of its array a sweep gives.
enum class Fills : std::uint8_t {
    Whole,
    Part, // of an older array; its one yield is Placed, and no two indices go to one element
    Most, // likewise, where that is all but a border of constant width
};

/// () { indices... -> terms..., elements... } -> folds..., arrays...
/// A map and a fold in one, which is what fusing the two gives. Folds start from their identity.
/// Sweeps nest, and an element that is itself an array adds trailing axes.
struct Sweep {
    Shape domain;
    std::vector<Fold> folds;
    Order order = Order::Any;
    bool relaxed = false;
    Origins origins;
    bool stays_scalar = false; // it is known to have too few elements for vectors
    Fills fills = Fills::Whole;
};

/// (array, element, indices...) -> the yield of a sweep that replaces part of that array
struct Placed {};

/// (elements in C order...) -> array
struct Pack {};

/// () -> an array whose elements are never read
struct Undefined {};

/// (array, indices...) -> element. Earlier checks ensure that the indices are in range.
struct Read {};

/// (array, element, indices...) -> array
struct Update {};

// Loop IR

/// () -> buffer, which lives to the end of the region
struct Allocate {
    bool per_thread = false; // each thread gets that many elements
    bool is_shared = false;  // each rank has only its share
};

/// (buffer allocated per thread) -> the part of the thread that runs this
struct ThreadPart {};

/// (): gives a symbol the length that an axis of an input has in memory, which for a view need not
/// be its extent. The input's buffer has the symbol in its shape.
struct Pitch {
    Symbol symbol;
    Extent extent;
    int slot = 0;
    int axis = 0;
};

/// () -> the most threads that a walk may get
struct Threads {};

/// (bool, buffer, buffer) -> the first buffer if the bool is true, or else the second
struct Alternate {};

/// (constants...) -> read-only buffer
struct Table {};

/// In a vector, the position is that of the first lane, except for Gather.
enum class Access : std::uint8_t {
    Scalar,
    Contiguous, // a load may have a mask
    Strided,    // with the stride, in elements
    Gather,     // at a vector of positions, with a mask
    Column,     // a store to short rows: at the first row, with their length and the column
    Repeated,   // a load of one element for each of the walk's short rows
    Cyclic,     // a load of one such row for them all
};

/// (buffer, position, [mask or stride]) -> element
struct Load {
    Access access = Access::Scalar;
};

/// (buffer, position, element, [what the access takes...])
struct Store {
    Access access = Access::Scalar;
    bool may_stream = false; // past the cache, if the buffer is too large for it
};

/// (buffer, position): a hint that it will soon be used. It may lie outside the buffer.
struct Prefetch {
    bool may_be_streamed = false; // a store that does so makes the hint useless
};

/// What the iterations of a walk are spread over.
enum class Spread : std::uint8_t {
    Undecided,
    Lanes,   // and threads
    Threads, // alone, which leaves the lanes to the walks inside
    Nothing,
    Grid,  // the threads of a launch
    Teams, // of threads of a launch, which leaves their lanes to the walks inside
};

/// ([nanoseconds]) { position -> terms... } -> folds...
/// A loop over the positions of a domain in C order, whose iterations are independent. With an
/// estimate of its time it may use threads.
struct Walk {
    Shape domain;
    std::vector<Fold> folds;
    Order order = Order::Any;
    Origins origins;
    Spread spread = Spread::Undecided;
    int lanes = 0;            // of one machine vector; 0 until vectorised
    int vectors = 0;          // how many of those one iteration covers
    bool is_one_span = false; // one iteration covers every element
    bool is_row = false;      // it runs once per iteration of another walk
    std::string remark = {};  // for `kiln explain`
    bool is_shared = false;   // each rank takes its share of the iterations
    bool may_repeat = false;  // running an iteration twice changes nothing
    int period = 1;           // each iteration covers whole rows of this length

    Extent count() const { return element_count(domain); }
};

/// (start, (buffer, position) per matrix in memory) { first row, rows, first column, columns,
/// stride, memory -> } per other matrix
/// An rt::MatrixProduct, whose regions fill a block of a factor or finish one of the result.
/// For a GPU nothing is in memory, and the regions take one element each:
/// (start) { matrix, row, column -> element } per factor, { matrix, row, column, sum -> }
struct Product {
    /// In elements.
    struct Strides {
        Extent row;
        Extent column;
    };
    Extent rows;
    Extent columns;
    Extent depth;
    bool is_fused = false;
    std::array<std::optional<Strides>, 3> in_memory; // the two factors, then the result
    Origins origins;
    bool is_shared = false;                 // each rank takes its share of the rows
    Extent batch = 1;                       // of matrices, for a GPU
    std::array<bool, 2> is_transposed = {}; // likewise: a factor's columns are contiguous
};

/// (begin, end, radius, bytes per row, [nanoseconds]) { time, stage, first row, rows -> }
/// An rt::Stencil.
struct TimeTiles {
    Extent rows;
    std::int64_t stages = 1;
    Origins origins;
};

/// () -> whether every lane of the enclosing Walk is live, its first position and its last
struct SpanEnds {};

/// (scalar) -> vector
struct Splat {};

/// (position of the enclosing Walk) -> the position of each lane
struct Positions {};

/// () -> the mask of the lanes that hold an element or a pair
struct LiveLanes {};

/// (vector) -> the same. In pair terms, it marks what is worth computing several vectors early.
struct HandOver {
    int number = 0;
};

/// (mask) -> bool
struct AnyLane {};

/// () { -> }: runs on the GPU, and all other code on the host, which may only load what a launch
/// has stored. Unless a walk, a product or pair sums spread it over a grid, one team runs it.
/// After a walk that does, one thread goes on with its results.
struct Launch {};

/// In a walk on a GPU: a thread gets this far in several iterations before it finishes any.
struct EndOfLoads {};

struct Node;

struct Region {
    Values parameters;
    std::vector<Node> nodes;
    Values yields;
};

struct Node {
    using Kind = std::variant<Apply, ExtentValue, Bind, Loop, If, Check, Print, Binned, Intrinsic,
                              PairSums, LanePairs, Pairs, Sweep, Placed, Pack, Undefined, Read,
                              Update, Allocate, ThreadPart, Pitch, Threads, Alternate, Table, Load,
                              Store, Prefetch, Walk, Product, TimeTiles, SpanEnds, Splat, Positions,
                              LiveLanes, HandOver, AnyLane, Launch, EndOfLoads>;
    Kind kind;
    Values operands;
    std::vector<Region> regions;
    Values results;
    Location location;

    template <class T>
    bool is() const {
        return std::holds_alternative<T>(kind);
    }
    template <class T>
    const T* as() const {
        return std::get_if<T>(&kind);
    }
    template <class T>
    T* as() {
        return std::get_if<T>(&kind);
    }

    const Region& body() const { return regions.front(); }
    Region& body() { return regions.front(); }
    const Value& result() const { return results.front(); }

    /// Of a PairSums or a LanePairs; otherwise null.
    const PairTerms* pair_terms() const {
        return is<PairSums>()    ? &as<PairSums>()->terms
               : is<LanePairs>() ? &as<LanePairs>()->terms
                                 : nullptr;
    }

    /// Whether it is a walk that folds nothing, and that no pass has spread yet.
    bool is_open_map() const {
        return is<Walk>() && as<Walk>()->spread == Spread::Undecided && as<Walk>()->folds.empty();
    }

    /// The operands from `first` on.
    std::span<const Value> operands_from(std::size_t first) const {
        return std::span(operands).subspan(first);
    }
};

/// For std::visit.
template <class... Cases>
struct Match : Cases... {
    using Cases::operator()...;
};
template <class... Cases>
Match(Cases...) -> Match<Cases...>;

} // namespace kiln::ir
