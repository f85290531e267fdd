// What the body of a generated kernel receives from the runtime, and what it may call.
// Generated code includes this, so it must include nothing heavy.
#pragma once

#include "kiln/abi/abi.h"
#include "kiln/abi/orders.h"

namespace kiln::rt {

using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using f32 = float;
using f64 = double;

struct Context;

/// One call, after its guards have passed.
struct Frame {
    /// The value of each symbol of the signature.
    const i64* extents;
    /// One per argument of kiln_module::invoke. A scalar's slot points at a value of the declared
    /// type, and an array's at its first element. On the reference path, the slot of an array
    /// that is only read points at a Strided instead.
    void* const* slots;
    Context* context;
};

using Body = kiln_status (*)(const Frame& frame);

/// An argument of any layout, byte order and safely cast type, broadcast to its declared shape.
struct Strided;

/// The element at a position in C order. Bool is read as a u8 that is 0 or 1.
template <class T>
T read(const Strided* array, i64 position);

/// The length that an axis of an input has in memory: `extent`, unless its rows lie apart.
i64 pitch_of(const Frame& frame, i32 slot, i32 axis, i64 extent);

/// The bytes from one record to the next in a loose field: `usual`, unless it lies otherwise.
i64 field_stride(const Frame& frame, i32 slot, i64 usual);

/// `to` gets `rows` rows of `columns` elements of `size` bytes. Pitches are in elements.
void transpose(void* to, i64 to_pitch, const void* from, i64 from_pitch, i64 rows, i64 columns,
               i64 size);

/// Uninitialised memory aligned to 64 bytes, or null with `place` and the cause in the call's
/// message.
/// Give it back with kiln_free.
void* allocate(const Frame& frame, i64 count, i64 element_size, const char* place = "");

/// Appends to the message of a call that is about to fail.
void report(const Frame& frame, const char* text);
void report(const Frame& frame, i64 number);

struct Format {
    enum class Style : u8 { Shortest, Fixed, Scientific };
    Style style = Style::Shortest;
    i32 decimals = -1; // Scientific without decimals gives the shortest digits
};

void print(const Frame& frame, const char* text, i64 size);

/// Prints a dense array as `[[1 2] [3 4]]`, or a scalar if `rank` is 0.
void print(const Frame& frame, const void* data, kiln_dtype dtype, const i64* extents, i32 rank,
           Format format);

/// A loop over [0, count) whose subtrees may run on different threads.
struct Job {
    Order order;
    i64 count;
    f64 nanoseconds;  // the compiler's estimate for one thread
    i64 partial_size; // the bytes of a subtree's result
    const void* closure;
    void (*run)(const void* closure, i64 first, i64 count, void* partial);
    void (*combine)(void* left, const void* right);
};

/// Below this estimate, waking the threads costs more than they save.
inline constexpr f64 threading_threshold_ns = 4000;

/// Splits the job along its order's tree, so the result does not depend on the thread count.
void run_threaded(const Frame& frame, const Job& job, void* result);
/// The same for iterations that are whole rows. If `rows_use_threads` and they are too few to keep
/// the threads busy, they run one after another.
void run_rows(const Frame& frame, const Job& job, bool rows_use_threads, void* result);

/// No job of this call has more threads.
i32 most_threads(const Frame& frame);
/// Of the calling thread among those of the job that it works on; 0 outside one.
i32 thread_position();

} // namespace kiln::rt
