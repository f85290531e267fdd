// Sizes past which source is refused. All are far above real use; see docs/guarantees.md.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kiln::frontend {

inline constexpr std::size_t max_source_bytes = 16 << 20;
inline constexpr std::size_t max_tokens = 4'000'000;
inline constexpr int max_import_depth = 64;
/// Of brackets and blocks in one file.
inline constexpr int max_nesting = 200;
/// Of operations in one expression, and of those plus blocks and calls once fns are inlined.
inline constexpr int max_depth = 1000;
/// Expressions that inlining adds to one kernel.
inline constexpr std::size_t max_inlined_expressions = 300'000;
inline constexpr std::size_t max_instances = 64;
inline constexpr std::size_t max_record_scalars = 1024;
/// Elements of an array literal, with those of the arrays in it.
inline constexpr std::size_t max_listed_elements = 2'000'000;
/// Arguments of one `stack` or `concat`.
inline constexpr std::size_t max_joined_arrays = 256;
/// Matrices, diagonals and fns in one lazy operator, counted once per use.
inline constexpr std::size_t max_operator_leaves = 512;
/// Operations for one element of an array that cannot be stored.
inline constexpr std::int64_t max_recomputed_steps = 10'000;
/// In a .uir file: the elements of a buffer, those of any value, and the number of a slot.
inline constexpr std::int64_t max_uir_buffer = (std::int64_t{1} << 31) - 1;
inline constexpr std::int64_t max_uir_elements = std::int64_t{1} << 40;
inline constexpr std::int64_t max_uir_slot = 1023;
/// Not a limit: after this many errors, the rest of the source is left unread.
inline constexpr std::size_t enough_errors = 50;
/// Not a limit: lowering this many takes too little time for a Rehearsal to save any.
inline constexpr std::size_t quickly_inlined_expressions = 10'000;
/// Not a limit: per-element code keeps arrays of up to this many elements in registers.
inline constexpr std::size_t max_unrolled_elements = 128;

} // namespace kiln::frontend
