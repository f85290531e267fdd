// The extension links no MPI: it lends the runtime's buffers to Python, where mpi4py sends them.
#include "python/binding/communicator.h"

#include <algorithm>

namespace kiln::python {
namespace {

thread_local void (*current_merge)(const void* left, void* right);

nb::object view_of(const void* data, int64_t bytes, int access) {
    static char nothing;
    char* start = bytes != 0 ? static_cast<char*>(const_cast<void*>(data)) : &nothing;
    return checked(PyMemoryView_FromMemory(start, bytes, access));
}

nb::list list_of(const int32_t* numbers, int32_t count) {
    nb::list list = new_list();
    for (int32_t i = 0; i < count; ++i)
        list.append(numbers[i]);
    return list;
}

/// A failure ends the job, since the ranks could no longer agree on it.
template <class Talk>
void on_channel(void* context, Talk talk) noexcept {
    const PyGILState_STATE state = unless_exiting(PyGILState_Ensure);
    const nb::handle channel(static_cast<PyObject*>(context));
    try {
        talk(channel);
    } catch (const std::exception& error) {
        PyObject_CallMethod(channel.ptr(), "abort", "s", error.what());
        Py_FatalError("kiln: a collective call has failed, and so has MPI_Abort");
    }
    PyGILState_Release(state);
}

void reduce_over(void* context, void* record, int32_t bytes, void (*merge)(const void*, void*)) {
    current_merge = merge;
    on_channel(context, [&](nb::handle channel) {
        call_python(channel.attr("reduce"), view_of(record, bytes, PyBUF_WRITE));
    });
}

void gather_over(void* context, void* whole, int32_t element_bytes, const int32_t* counts,
                 const int32_t* starts) {
    on_channel(context, [&](nb::handle channel) {
        const auto ranks = nb::cast<int32_t>(channel.attr("ranks"));
        int64_t end = 0;
        for (int32_t rank = 0; rank < ranks; ++rank)
            end = std::max(end, int64_t{starts[rank]} + counts[rank]);
        call_python(channel.attr("gather"), view_of(whole, end * element_bytes, PyBUF_WRITE),
                    element_bytes, list_of(counts, ranks), list_of(starts, ranks));
    });
}

void send_over(void* context, int32_t to, const void* data, int32_t bytes, kiln_request* request) {
    on_channel(context, [&](nb::handle channel) {
        nb::object started =
            call_python(channel.attr("send"), to, view_of(data, bytes, PyBUF_READ));
        request->pointer = started.release().ptr();
    });
}

void wait_over(void* context, kiln_request* request) {
    on_channel(context, [&](nb::handle channel) {
        call_python(channel.attr("wait"), nb::steal(static_cast<PyObject*>(request->pointer)));
    });
}

void receive_over(void* context, int32_t from, void* data, int32_t bytes) {
    on_channel(context, [&](nb::handle channel) {
        call_python(channel.attr("receive"), from, view_of(data, bytes, PyBUF_WRITE));
    });
}

} // namespace

kiln_communicator communicator_over(nb::handle channel) {
    return {channel.ptr(),
            nb::cast<int32_t>(channel.attr("rank")),
            nb::cast<int32_t>(channel.attr("ranks")),
            reduce_over,
            gather_over,
            send_over,
            wait_over,
            receive_over};
}

void merge_records(uintptr_t left, uintptr_t right) {
    current_merge(reinterpret_cast<const void*>(left), reinterpret_cast<void*>(right));
}

} // namespace kiln::python
