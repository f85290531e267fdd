// The paths that a call can take, as the dispatcher, `kiln explain` and the manifest list them.
#pragma once

#include "kiln/abi/abi.h"

namespace kiln::rt {

struct PathInfo {
    kiln_path path;
    const char* name;
    int32_t priority; // of the paths that apply, a call takes the highest
    const char* condition;
    const char* estimate; // of the bytes that the memory budget must allow
};

inline constexpr PathInfo fast_path = {
    KILN_PATH_FAST, "fast", 2,
    "every array is dense or a view that the code reads, is aligned and of the declared type, and "
    "no output overlaps an input",
    "0"};

inline constexpr PathInfo staged_path = {
    KILN_PATH_STAGED, "staged", 1, "only layout or type is off, and the work repays a copy",
    "the size of each array that is off, in its declared type and shape"};

inline constexpr PathInfo reference_path = {KILN_PATH_REFERENCE, "reference", 0,
                                            "the arguments are valid", "0"};

inline constexpr PathInfo paths[] = {fast_path, staged_path, reference_path};

} // namespace kiln::rt
