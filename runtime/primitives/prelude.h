// What a generated file includes first: the runtime's interface, and the compiler settings that
// keep floating-point results exact whatever flags the file is built with.
#pragma once

#include "kiln/abi/factorizations.h"
#include "kiln/abi/frame.h"
#include "kiln/abi/math.h"
#include "kiln/abi/pairs.h"
#include "kiln/abi/products.h"
#include "kiln/abi/ranks.h"
#include "kiln/abi/stencils.h"
#include "kiln/abi/streaming.h"

#define KILN_PRAGMA(...) _Pragma(#__VA_ARGS__)

#pragma GCC diagnostic ignored "-Wmissing-braces"
// Vectors of positions may be wider than a register, but every function that takes one is inlined.
#pragma GCC diagnostic ignored "-Wpsabi"

#if defined(__FLT_EVAL_METHOD__) && __FLT_EVAL_METHOD__ > 0 && __FLT_EVAL_METHOD__ != 16
#error "Kiln's results would change with excess precision: build without -mfpmath=387"
#endif
static_assert(sizeof(0.1) == sizeof(double), "build without -fsingle-precision-constant");

#ifdef __clang__

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "Clang cannot undo -ffast-math within a file: add -fno-fast-math for Kiln's output"
#endif
// Clang fuses products under -ffp-contract=fast, whatever the pragmas say, unless they may trap.
#ifdef KILN_EXACT_FLAGS
#define KILN_BEGIN_EXACT
#else
#define KILN_BEGIN_EXACT                                                                           \
    KILN_PRAGMA(float_control(precise, on))                                                        \
    KILN_PRAGMA(clang fp contract(off) exceptions(maytrap))
#endif
#define KILN_BEGIN_TARGET(features)                                                                \
    KILN_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define KILN_END_TARGET KILN_PRAGMA(clang attribute pop)
#define KILN_UNROLL KILN_PRAGMA(unroll)
#define KILN_NO_UNROLL KILN_PRAGMA(nounroll)
#define KILN_UNOPTIMIZED [[clang::optnone]]
// That attribute turns contraction back on, whatever the flags say.
#define KILN_STILL_EXACT KILN_PRAGMA(clang fp contract(off) exceptions(maytrap))
#pragma clang diagnostic ignored "-Wtautological-compare"

#else

// On x86 that flag also changes how comparisons treat NaN, which no pragma restores.
#if __FINITE_MATH_ONLY__
#error "GCC cannot undo -ffinite-math-only within a file: add -fno-fast-math for Kiln's output"
#endif
#define KILN_BEGIN_EXACT KILN_PRAGMA(GCC optimize("no-fast-math", "fp-contract=off"))
#define KILN_BEGIN_TARGET(features) KILN_PRAGMA(GCC push_options) KILN_PRAGMA(GCC target(features))
#define KILN_END_TARGET KILN_PRAGMA(GCC pop_options)
#define KILN_UNROLL KILN_PRAGMA(GCC unroll 64)
#define KILN_NO_UNROLL KILN_PRAGMA(GCC unroll 1)
#define KILN_UNOPTIMIZED
#define KILN_STILL_EXACT
// The type of a loose field's elements loses its alignment in a template, where none is needed.
#pragma GCC diagnostic ignored "-Wignored-attributes"
// These judge the kernel's own logic, or paths that its guards and checks rule out.
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#pragma GCC diagnostic ignored "-Wstringop-overread"
#pragma GCC diagnostic ignored "-Waggressive-loop-optimizations"

#endif

// A function that was not inlined would be a weak symbol, shared between instruction sets.
#define KILN_INLINE [[gnu::always_inline]] inline
#define KILN_BODY __attribute__((always_inline))
