// Binds arguments to parameters, runs the kernel without the GIL, and hands over its results.
// A call of NumPy arrays and numbers allocates nothing but those results.
#include "python/binding/kernel.h"

#include "python/binding/dlpack.h"
#include "python/binding/kernel_type.h"

#include <algorithm>
#include <memory>
#include <string_view>

namespace kiln::python {
namespace {

[[gnu::cold, gnu::noinline]] const char* hint_for(std::string_view message) {
    return message.ends_with("must be f32 or cast safely to it, got f64")
               ? "\nhint: pass x.astype(\"float32\"), or give the kernel both types: <T: f32 | f64>"
               : "";
}

/// Gives slots on the stack their lifetime.
class SlotScope {
public:
    SlotScope(Slot* slots, void** pointers, std::size_t count) : slots_(slots, count) {
        for (Slot& slot : slots_)
            *pointers++ = &(new (&slot) Slot)->array;
    }
    SlotScope(const SlotScope&) = delete;
    ~SlotScope() { std::destroy(slots_.begin(), slots_.end()); }

private:
    std::span<Slot> slots_;
};

Options current_options() {
    PyObject* value = nullptr;
    PyContextVar_Get(options_variable().ptr(), nullptr, &value);
    return value != nullptr ? nb::cast<Options>(nb::steal(value)) : Options{};
}

} // namespace

PyObject* exception_for(kiln_status status) {
    switch (status) {
    case KILN_ERROR_TYPE: return PyExc_TypeError;
    case KILN_ERROR_VALUE: return PyExc_ValueError;
    case KILN_ERROR_INDEX: return PyExc_IndexError;
    case KILN_ERROR_MEMORY: return PyExc_MemoryError;
    default: return PyExc_RuntimeError;
    }
}

nb::handle options_variable() {
    static const nb::handle variable = checked(PyContextVar_New("kiln.options", nullptr)).release();
    return variable;
}

kiln_call& last_call() {
    thread_local kiln_call record;
    return record;
}

Kernel::Kernel(nb::handle description)
    : name_(description.attr("name")), builds_object_(description.attr("builds")),
      builds_(nb::cast<Builds&>(builds_object_)),
      position_(nb::cast<int32_t>(description.attr("position"))),
      out_keyword_(description.attr("out_keyword")), tuple_type_(description.attr("tuple_type")),
      runner_(description.attr("runner")), make_gpu_call_(description.attr("make_gpu_call")),
      parameter_count_(nb::list(description.attr("parameters")).size()),
      brief_extent_(nb::cast<int64_t>(description.attr("brief_extent"))),
      is_batched_(nb::cast<bool>(description.attr("is_batched"))),
      has_mpi_(nb::cast<bool>(description.attr("has_mpi"))) {
    for (const char* group : {"parameters", "results"}) {
        for (const nb::handle operand : description.attr(group)) {
            first_slots_.push_back(slot_count_);
            slot_count_ += operands_.emplace_back(operand).slot_count();
        }
    }
}

[[gnu::flatten]] nb::object Kernel::call(PyObject* const* given, std::size_t positional,
                                         PyObject* keywords, const kiln_plan* plan) {
    auto* slots = static_cast<Slot*>(__builtin_alloca(slot_count_ * (sizeof(Slot) + sizeof(void*)) +
                                                      operands_.size() * sizeof(PyObject*)));
    auto* pointers = reinterpret_cast<void**>(slots + slot_count_);
    auto* values = reinterpret_cast<PyObject**>(pointers + slot_count_);
    const SlotScope scope(slots, pointers, slot_count_);
    kiln_call& record = last_call();
    record.path = KILN_PATH_NONE;
    record.message[0] = '\0';

    const Options options = current_options();
    if (options.channel.is_valid()) [[unlikely]]
        return call_together({given, positional, keywords}, values, slots, pointers, options,
                             plan != nullptr);
    bind({given, positional, keywords}, values);
    if (!make_gpu_call_.is_none()) [[unlikely]]
        return call_on_gpu(values, slots, pointers, plan);
    const Build& build = builds_.for_isa(options.isa);
    for (std::size_t i = 0; i < operands_.size(); ++i)
        fill(i, values, slots);
    record.options = options;
    kiln_plan* created = nullptr;
    const auto run = [&] { return invoke(build, pointers, plan, &created, record); };
    if (const kiln_status status = is_brief(slots) ? run() : without_gil(run))
        fail(exception_for(status), "%s%s", record.message, hint_for(record.message));
    return created != nullptr ? adopt_plan(created, *build.plans, runner_)
                              : collect(values, slots, {build.module->free});
}

nb::object Kernel::adopt(kiln_plan* plan) {
    return adopt_plan(plan, *builds_.for_isa(KILN_ISA_DEFAULT).plans, runner_);
}

kiln_status Kernel::invoke(const Build& build, void* const* pointers, const kiln_plan* plan,
                           kiln_plan** created, kiln_call& record) const {
    return !runner_.is_none() ? build.plans->create(position_, pointers, created, &record)
           : plan != nullptr  ? build.plans->run(position_, plan, pointers, &record)
                              : build.module->invoke(position_, pointers, &record);
}

[[gnu::noinline]] nb::object Kernel::call_on_gpu(PyObject* const* values, Slot* slots,
                                                 void* const* pointers, const kiln_plan* plan) {
    const Build& build = builds_.for_isa(KILN_ISA_DEFAULT);
    const nb::object call = begin_on_gpu(values, slots);
    kiln_call& record = last_call();
    record.options = current_options();
    record.stream = reinterpret_cast<void*>(nb::cast<uintptr_t>(call.attr("stream")));
    kiln_plan* created = nullptr;
    const kiln_status status =
        without_gil([&] { return invoke(build, pointers, plan, &created, record); });
    nb::object result;
    if (created != nullptr)
        result = adopt_plan(created, *build.plans, runner_);
    else if (status == KILN_OK)
        result = collect(values, slots, {build.module->free, call});
    // A call that is refused late has enqueued work too. If CUDA has failed, that is all to tell.
    if (status != KILN_ERROR_DEVICE)
        call_python(call.attr("finish"), created != nullptr);
    if (status != KILN_OK)
        fail(exception_for(status), "%s", record.message);
    return result;
}

/// Fills the slots, and gives the `kiln._gpu_call.GpuCall` that holds their arrays.
nb::object Kernel::begin_on_gpu(PyObject* const* values, Slot* slots) {
    nb::dict given = new_dict();
    std::vector<Slot*> borrowers;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
        if (values[i] == nullptr || operands_[i].is_scalar()) {
            fill(i, values, slots);
            continue;
        }
        given[nb::int_(i)] = nb::handle(values[i]);
        for (Slot& slot : std::span(slots + first_slots_[i], operands_[i].slot_count()))
            borrowers.push_back(&slot);
    }
    nb::object call = call_python(make_gpu_call_, given);
    const nb::object tensors = call.attr("tensors");
    for (std::size_t i = 0; i < borrowers.size(); ++i)
        borrowers[i]->array = nb::cast<const Tensor&>(tensors[i]).array;
    return call;
}

void Kernel::bind(Given arguments, PyObject** values) const {
    const auto [given, positional, keywords] = arguments;
    if (positional > parameter_count_)
        fail(PyExc_TypeError, "%U() takes %zu positional argument%s, got %zu", name_.ptr(),
             parameter_count_, parameter_count_ == 1 ? "" : "s", positional);
    for (std::size_t i = 0; i < operands_.size(); ++i)
        values[i] = i < positional ? given[i] : nullptr;
    PyObject* out = nullptr;
    for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_GET_SIZE(keywords); ++i) {
        PyObject* keyword = PyTuple_GET_ITEM(keywords, i);
        const std::size_t position = position_of(keyword);
        PyObject*& value = position < parameter_count_ ? values[position] : out;
        if (value != nullptr)
            fail(PyExc_TypeError, "%U() got multiple values for argument %R", name_.ptr(), keyword);
        value = given[positional + static_cast<std::size_t>(i)];
    }
    for (std::size_t i = positional; i < parameter_count_; ++i)
        if (values[i] == nullptr)
            fail(PyExc_TypeError, "%U() is missing the argument %R", name_.ptr(),
                 operands_[i].name().ptr());
    if (out != nullptr && out != Py_None)
        bind_out(out, values);
}

/// `out` comes after the parameters.
std::size_t Kernel::position_of(PyObject* keyword) const {
    for (const bool by_identity : {true, false}) {
        for (std::size_t i = 0; i < parameter_count_ + !out_keyword_.is_none(); ++i) {
            const nb::handle name = i < parameter_count_ ? operands_[i].name() : out_keyword_;
            if (by_identity ? name.is(keyword) : name.equal(nb::handle(keyword)))
                return i;
        }
    }
    const bool is_option = PyUnicode_CompareWithASCIIString(keyword, "threads") == 0;
    fail(PyExc_TypeError, "%U() got an unexpected keyword argument %R%s", name_.ptr(), keyword,
         is_option ? "\nhint: call it in `with kiln.options(threads=2):`" : "");
}

/// `out` has an entry for each result, or for each one that is no scalar.
void Kernel::bind_out(PyObject* out, PyObject** values) const {
    const std::span results = std::span(operands_).subspan(parameter_count_);
    const std::span<PyObject* const> entries =
        PyTuple_Check(out) ? std::span(PySequence_Fast_ITEMS(out), nb::len(out))
                           : std::span(&out, 1);
    const std::size_t arrays =
        results.size() -
        static_cast<std::size_t>(std::ranges::count_if(results, &Operand::is_scalar));
    if (entries.size() != arrays && entries.size() != results.size())
        fail(PyExc_ValueError, "%U: %U must hold %zu array%s, one for each array result, got %zu",
             name_.ptr(), out_keyword_.ptr(), arrays, arrays == 1 ? "" : "s in a tuple",
             entries.size());
    auto entry = entries.begin();
    for (std::size_t i = 0; i < results.size(); ++i) {
        if (results[i].is_scalar() && entries.size() == arrays)
            continue;
        if (PyObject* value = *entry++; value != Py_None) {
            if (results[i].is_scalar())
                fail(PyExc_TypeError, "%U: %U is a scalar, so its entry in %U must be None",
                     name_.ptr(), results[i].name().ptr(), out_keyword_.ptr());
            values[parameter_count_ + i] = value;
        }
    }
}

void Kernel::fill(std::size_t position, PyObject* const* values, Slot* slots) {
    Operand& operand = operands_[position];
    PyObject* value = values[position];
    Slot* own = slots + first_slots_[position];
    if (value == nullptr)
        operand.clear(own);
    else if (!operand.describe(value, own))
        operand.convert(value, {values, parameter_count_}, own);
}

/// Letting go of the GIL would take longer than such a call. Small arguments alone do not show
/// that, since a few bytes can ask for hours of work.
bool Kernel::is_brief(const Slot* slots) const {
    for (std::size_t i = 0; i < parameter_count_; ++i) {
        const Operand& operand = operands_[i];
        for (const Slot& slot :
             std::span(slots + first_slots_[i], operand.is_scalar() ? 0 : operand.slot_count())) {
            int64_t length = 1;
            for (const int64_t extent : std::span(slot.array.extents, slot.array.rank)) {
                length = is_batched_ && extent <= brief_extent_
                             ? length * std::max<int64_t>(extent, 1)
                             : extent;
                if (length > brief_extent_)
                    return false;
            }
        }
    }
    return brief_extent_ > 0;
}

nb::object Kernel::collect(PyObject* const* values, Slot* slots, Adopter adopter) const {
    try {
        return pack(values, slots, adopter);
    } catch (...) {
        for (std::size_t i = parameter_count_; i < operands_.size(); ++i)
            if (values[i] == nullptr)
                operands_[i].discard(slots + first_slots_[i], adopter.free);
        throw;
    }
}

nb::object Kernel::pack(PyObject* const* values, Slot* slots, Adopter adopter) const {
    const auto result = [&](std::size_t i) {
        return values[i] != nullptr ? nb::borrow(values[i])
                                    : operands_[i].adopt(slots + first_slots_[i], adopter);
    };
    const auto count = static_cast<Py_ssize_t>(operands_.size() - parameter_count_);
    if (count < 2)
        return count == 1 ? result(parameter_count_) : nb::none();
    // Calling the type would run a named tuple's __new__, which is written in Python.
    const nb::object items = checked(PyTuple_New(count));
    for (Py_ssize_t i = 0; i < count; ++i)
        PyTuple_SET_ITEM(items.ptr(), i,
                         result(parameter_count_ + static_cast<std::size_t>(i)).release().ptr());
    return checked(PyTuple_Type.tp_new(reinterpret_cast<PyTypeObject*>(tuple_type_.ptr()),
                                       nb::make_tuple(items).ptr(), nullptr));
}

} // namespace kiln::python
