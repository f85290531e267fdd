// One run of a body on copies of the arguments that it cannot use where they lie.
#pragma once

#include "kiln/core/call.h"
#include "kiln/core/memory.h"

namespace kiln::rt {

/// A body, and what it needs copied.
struct Route {
    const FastBody* fast = nullptr; // null for the reference body
    bool copies_mutables = false;   // even those that fit
    bool copies_results = false;    // likewise

    Layout layout() const { return fast != nullptr ? fast->layout : Layout::Columns; }
};

/// The first input that shares a byte with an output, or -1.
i32 overlapping_input(const Call& call, i32 output);

/// The bytes of the copies that a route makes.
i64 copied_bytes(const Call& call, const Route& route);

/// Nothing that the caller can see changes before commit(), except results that are written in
/// place.
class Workspace {
public:
    Workspace(const Call& call, const Route& route) : call_(call), route_(route) {}
    ~Workspace();
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;

    kiln_status run();

    /// What the body wrote to an output or a scalar result.
    Strided written(i32 slot) const;

    void commit();

private:
    struct Cell {
        Strided view; // of the copy, or of an input of the reference body
        u64 scalar;
        void* allocation;
        bool is_copy;
    };

    kiln_status prepare();
    kiln_status make_room(i32 slot);

    const Call& call_;
    Route route_;
    Buffer storage_;
    Cell* cells_ = nullptr;
    void** slots_ = nullptr;
    bool owns_results_ = false;
};

} // namespace kiln::rt
