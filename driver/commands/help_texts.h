// What `--help` prints after the options.
#pragma once

namespace kiln::driver {

inline constexpr const char* overview =
    R"(Examples:
  kiln run hello.k
  kiln run arrays.k --kernel normalize 'x=[3,4]'
  kiln build arrays.k --emit=obj -o arrays.o --header arrays.h
  kiln explain arrays.k

Environment:
  KILN_DISPATCH        on, off (always the reference path) or verify (run both and compare)
  KILN_THREADS         the most threads to use
  KILN_ISA             v3 or v4: the best instruction set to use
  KILN_MEMORY_BUDGET   bytes for optional copies
  KILN_TRACE=1         log the path of each call, and why
  KILN_TRACE_FILE      where to write a Chrome trace of the factorisations' tasks

Exit status: 0 success, 1 an error in the source or a failed test, 2 wrong usage,
3 the kernel failed, 70 a bug in Kiln.)";

inline constexpr const char* run_details =
    R"(A VALUE is JSON, or the path of a .npy or .json file. Records are a structured array,
a list of objects or an object of columns. The results, and the final values of `mut`
arguments, go to standard output as one JSON object. Input files are never changed.
A .uir file needs no --kernel, and a slot that is left out starts as its data= or as zeros.

Examples:
  kiln run arrays.k --kernel normalize x=big.npy -o out
  kiln run particles.k --kernel drift 'pts=[{"x":0,"mass":1}]' dx=0.5 steps=10
  kiln run gemm.uir slot0=a.npy slot1=b.npy)";

inline constexpr const char* bench_details =
    R"(Arguments are given as for `kiln run`, and each call gets them as they were given.
The rate counts the bytes of the arrays that go in and out, and a `mut` one twice.

Example:
  KILN_THREADS=1 kiln bench arrays.k --kernel normalize x=big.npy)";

inline constexpr const char* build_details =
    R"(Examples:
  kiln build particles.k --emit=obj -o particles.o --header particles.h -MD
  c++ -std=c++20 -O2 $(kiln config --cflags) app.cpp particles.o $(kiln config --libs)

  kiln build particles.k --emit=cuda -o particles.cu --header particles.h
  nvcc -O2 -arch=sm_90 $(kiln config --nvcc) app.cpp particles.cu)";

inline constexpr const char* test_details =
    R"(X.expected holds what X.k prints. A file named fail_*.k must fail, and its X.expected holds
the errors too. A file with neither statements nor an X.expected is only checked.
X.explain.expected, X.cpp.expected, X.h.expected and X.manifest.expected are compared
where they exist; to start one, create it empty and use --update.)";

} // namespace kiln::driver
