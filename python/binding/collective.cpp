// A call that the ranks of a communicator make together. The others wait in `invoke`, so a rank
// goes there even when it has no arguments to give.
#include "python/binding/communicator.h"
#include "python/binding/kernel.h"

#include <cstdio>

namespace kiln::python {
namespace {

/// Puts the text of an error in the record's message, for the other ranks to report.
void write_reason(const std::exception& error, kiln_call& record) noexcept {
    const auto write = [&](const char* text) {
        std::snprintf(record.message, sizeof record.message, "%s", text);
    };
    const auto* raised = dynamic_cast<const nb::python_error*>(&error);
    if (raised == nullptr)
        return write(error.what());
    const nb::object string = nb::steal(PyObject_Str(raised->value().ptr()));
    const char* text = string.is_valid() ? PyUnicode_AsUTF8(string.ptr()) : nullptr;
    PyErr_Clear();
    write(text != nullptr && text[0] != '\0' ? text : Py_TYPE(raised->value().ptr())->tp_name);
}

} // namespace

[[gnu::noinline]] nb::object Kernel::call_together(Given given, PyObject** values, Slot* slots,
                                                   void* const* pointers, const Options& options,
                                                   bool has_plan) {
    call_python(options.channel.attr("check_open"));
    const kiln_communicator communicator = communicator_over(options.channel);
    const kiln_module* module = builds_.for_isa(KILN_ISA_DEFAULT).module;
    kiln_call record = {};
    record.options = options;
    kiln_distribute(&record, &communicator);
    const auto run = [&](void* const* arguments) {
        return without_gil([&] { return module->invoke(position_, arguments, &record); });
    };
    try {
        check_collective(options, has_plan);
        module = builds_.for_isa(options.isa).module;
        bind(given, values);
        for (std::size_t i = 0; i < operands_.size(); ++i)
            fill(i, values, slots);
    } catch (const std::exception& error) {
        if (has_mpi_) {
            write_reason(error, record);
            run(nullptr);
        }
        throw;
    }
    const kiln_status status = run(pointers);
    last_call() = record;
    if (status != KILN_OK)
        fail(exception_for(status), "%s", record.message);
    return collect(values, slots, {module->free});
}

void Kernel::check_collective(const Options& options, bool has_plan) const {
    const char* obstacle =
        !make_gpu_call_.is_none()        ? "a CUDA module takes no comm"
        : has_plan || !runner_.is_none() ? "a plan takes no comm: call the kernel itself"
        : !has_mpi_ ? "comm needs a module that is loaded with mpi=True, or built with --mpi"
        : options.dispatch > KILN_DISPATCH_ON ? "with comm, dispatch must be on"
                                              : nullptr;
    if (obstacle != nullptr)
        fail(PyExc_ValueError, "%U: %s", name_.ptr(), obstacle);
}

} // namespace kiln::python
