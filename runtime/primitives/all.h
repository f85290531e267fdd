// The primitives that generated code is written in. They are included once per instruction set,
// inside its namespace and with KILN_VECTOR_BYTES defined, so none of these files has a guard or
// includes anything. None uses a lambda either: GCC compiles one in a template for the wrong
// target.

// clang-format off
#include "kiln/primitives/vector.h"
#include "kiln/primitives/integer.h"
#include "kiln/primitives/real.h"
#include "kiln/primitives/tile.h"
#include "kiln/primitives/inline_math.h"
#include "kiln/primitives/ordinary_math.h"
#include "kiln/primitives/fields.h"
#include "kiln/primitives/moves.h"
#include "kiln/primitives/tails.h"
#include "kiln/primitives/memory.h"
#include "kiln/primitives/structs.h"
#include "kiln/primitives/strided.h"
#include "kiln/primitives/short_rows.h"
#include "kiln/primitives/streams.h"
#include "kiln/primitives/fold.h"
#include "kiln/primitives/accumulators.h"
#include "kiln/primitives/bins.h"
#include "kiln/primitives/reference.h"
#include "kiln/primitives/walk.h"
#include "kiln/primitives/pair_body.h"
#include "kiln/primitives/pairs.h"
#include "kiln/primitives/lane_pairs.h"
#include "kiln/primitives/blocks.h"
#include "kiln/primitives/call.h"
#include "kiln/primitives/intrinsics.h"
#include "kiln/primitives/shares.h"
// clang-format on
