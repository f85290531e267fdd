// `kiln._core`: what the Python half of the package sees. kiln/_core.pyi has the types.
#include "python/binding/communicator.h"
#include "python/binding/cuda.h"
#include "python/binding/dlpack.h"
#include "python/binding/kernel.h"
#include "python/binding/kernel_type.h"

#include <cstring>

namespace kiln::python {
namespace {

nb::bytes bytes_of(const char* text) {
    return nb::bytes(text, std::strlen(text));
}

/// The instruction sets of this CPU's architecture, in rising order.
nb::tuple family_isas() {
#if defined(__x86_64__)
    return nb::make_tuple("v3", "v4");
#else
    return nb::make_tuple("neon");
#endif
}

/// Those worth compiling for on this CPU.
nb::tuple host_isas() {
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("x86-64-v4"))
        return nb::make_tuple("v3");
#endif
    return family_isas();
}

void create_options(Options* options, int dispatch, int32_t threads, int isa, int64_t memory_budget,
                    nb::object channel) {
    if (isa < 0 || isa > KILN_ISA_V4)
        fail(PyExc_ValueError, "there is no instruction set %d", isa);
    new (options) Options{{static_cast<kiln_dispatch>(dispatch), threads,
                           static_cast<kiln_isa>(isa), memory_budget, nullptr, nullptr},
                          channel.is_none() ? nb::object() : std::move(channel)};
}

nb::object channel_of(const Options& options) {
    return options.channel.is_valid() ? options.channel : nb::none();
}

void define_options(nb::module_& core) {
    nb::class_<Options>(core, "Options")
        .def("__init__", create_options, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none())
        .def_prop_ro("dispatch",
                     [](const Options& self) { return static_cast<int>(self.dispatch); })
        .def_ro("threads", &Options::threads)
        .def_prop_ro("isa", [](const Options& self) { return static_cast<int>(self.isa); })
        .def_ro("memory_budget", &Options::memory_budget)
        .def_prop_ro("channel", channel_of);
    core.attr("options") = options_variable();
    core.def("last_call", [] {
        return nb::make_tuple(static_cast<int>(last_call().path), bytes_of(last_call().message));
    });
}

void define_collectives(nb::module_& core) {
    core.def("partition", [](int64_t count, int32_t rank, int32_t ranks) {
        const kiln_share share = kiln_partition(count, rank, ranks);
        return nb::make_tuple(share.first, share.count);
    });
    core.def("merge_records", merge_records);
}

void define_modules(nb::module_& core) {
    nb::class_<Library>(core, "Library")
        .def(nb::init<const nb::bytes&, const char*>())
        .def("save_plan", save_plan)
        .def("load_plan", load_plan)
        .def_prop_ro("manifest",
                     [](const Library& self) { return bytes_of(self.module().manifest); });
    nb::class_<Builds>(core, "Builds")
        .def(nb::init<const Library&, nb::object, nb::object>(), nb::arg(), nb::arg(),
             nb::arg().none());
    core.attr("Kernel") = make_kernel_type();
    core.attr("Plan") = plan_type();
    core.attr("FAMILY_ISAS") = family_isas();
    core.attr("HOST_ISAS") = host_isas();
    core.attr("MAX_RANK") = KILN_MAX_RANK;
    core.attr("VERSION") = KILN_VERSION;
}

nb::tuple shape_of(const Allocation& allocation) {
    nb::list shape = new_list();
    for (const int64_t extent : std::span(allocation.array().extents, allocation.array().rank))
        shape.append(extent);
    return nb::tuple(shape);
}

nb::object export_allocation(nb::handle self, bool versioned) {
    const auto& allocation = nb::cast<const Allocation&>(self);
    return export_tensor(allocation.array(), allocation.device(), self, versioned);
}

void define_cuda(nb::module_& core) {
    nb::class_<Cuda>(core, "Cuda")
        .def(nb::init<const Library&>())
        .def("current_device", &Cuda::current_device)
        .def("order_streams", &Cuda::order_streams)
        .def("synchronize", &Cuda::synchronize);
    nb::class_<Tensor>(core, "Tensor")
        .def(nb::init<nb::object>())
        .def_ro("is_versioned", &Tensor::is_versioned)
        .def("allow_writing", [](Tensor& self) { self.array.flags &= ~KILN_READ_ONLY; });
    nb::class_<Allocation>(core, "Allocation")
        .def_prop_ro("shape", shape_of)
        .def_prop_ro("dtype",
                     [](const Allocation& self) { return numpy_dtype(self.array().dtype); })
        .def_prop_ro("device", &Allocation::device)
        .def("free_on", &Allocation::free_on, nb::arg(), nb::arg().none())
        .def("free_when_idle", &Allocation::free_when_idle)
        .def("copy_to_host", &Allocation::copy_to_host)
        .def("export", export_allocation);
}

} // namespace
} // namespace kiln::python

NB_MODULE(_core, core) {
    // Kernels that a program still holds when it exits are no leak.
    nanobind::set_leak_warnings(false);
    kiln::python::initialize_values();
    kiln::python::define_options(core);
    kiln::python::define_collectives(core);
    kiln::python::define_modules(core);
    kiln::python::define_cuda(core);
}
