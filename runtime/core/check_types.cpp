// The guards on types.
#include "kiln/abi/type_match.h"
#include "kiln/core/guards.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kiln::rt {
namespace {

struct Given {
    kiln_dtype dtype;
    Use use;
};

const kiln_scalar& scalar_in(const Call& call, i32 slot) {
    return *static_cast<const kiln_scalar*>(call.descriptors[slot]);
}

Given given_for(const Call& call, i32 slot) {
    const Role role = call.slots[slot].role;
    if (role != Role::Scalar)
        return {call.arguments[slot].array->dtype, role == Role::Input ? Use::Read : Use::Written};
    const kiln_scalar& scalar = scalar_in(call, slot);
    return {scalar.dtype, (scalar.flags & KILN_LITERAL) != 0 ? Use::Literal : Use::Read};
}

/// Whether the caller gave a value or an array, and not just a place for a result.
bool is_given(const Call& call, i32 slot) {
    return call.slots[slot].role == Role::Scalar || call.arguments[slot].array != nullptr;
}

kiln_status take_descriptor(Call& call, i32 i) {
    const Slot& slot = call.slots[i];
    if (call.descriptors[i] == nullptr && slot.role != Role::ScalarResult)
        return call.context.fail(KILN_ERROR_VALUE, slot.name, " is a null pointer");
    const auto* array = is_array(slot) ? static_cast<kiln_array*>(call.descriptors[i]) : nullptr;
    if (slot.role == Role::Result && array->dtype == KILN_NO_DTYPE && array->data == nullptr)
        array = nullptr;
    call.arguments[i].array = array;
    if (is_given(call, i) && !is_dtype(given_for(call, i).dtype))
        return call.context.fail(KILN_ERROR_TYPE, slot.name, " has a dtype that Kiln lacks");
    return KILN_OK;
}

bool decides(const Slot& slot, i32 variable) {
    return slot.type_variable == variable && slot.role != Role::Result &&
           slot.role != Role::ScalarResult;
}

int cost_of(const Call& call, const Instance& instance, i32 variable) {
    const Slot* first = std::ranges::find(call.slots, variable, &Slot::type_variable);
    if (first == call.slots.end())
        return 0;
    TypeMatch match(instance.dtypes[first - call.slots.begin()]);
    for (i32 i = 0; i < call.slots.size; ++i) {
        if (decides(call.slots[i], variable)) {
            const Given given = given_for(call, i);
            match.add(given.dtype, given.use);
        }
    }
    return match.cost();
}

[[gnu::cold, gnu::noinline]] void explain_no_type(const Call& call, i32 variable) {
    Message& message = call.context.error() << "expected ";
    const i64 first =
        std::ranges::find(call.slots, variable, &Slot::type_variable) - call.slots.begin();
    u32 listed = 0;
    for (const Instance& instance : call.context.kernel.instances) {
        const kiln_dtype dtype = instance.dtypes[first];
        if ((listed >> dtype & 1) == 0)
            message << (listed == 0 ? "" : " or ") << dtype;
        listed |= 1U << dtype;
    }
    message << ", got";
    const char* separator = " ";
    for (i32 i = 0; i < call.slots.size; ++i)
        if (decides(call.slots[i], variable))
            message << std::exchange(separator, ", ") << call.slots[i].name << ": "
                    << (call.slots[i].role == Role::Mutable ? "mut " : "")
                    << given_for(call, i).dtype;
}

[[gnu::cold, gnu::noinline]] kiln_status refuse_instances(const Call& call) {
    const Kernel& kernel = call.context.kernel;
    for (i32 variable = 0; variable < kernel.type_variables; ++variable) {
        const auto is_possible = [&](const Instance& instance) {
            return cost_of(call, instance, variable) < TypeMatch::impossible;
        };
        if (std::ranges::none_of(kernel.instances, is_possible)) {
            explain_no_type(call, variable);
            return KILN_ERROR_TYPE;
        }
    }
    return call.context.fail(KILN_ERROR_TYPE, "was not built for this combination of types");
}

kiln_status select_instance(Call& call) {
    const Kernel& kernel = call.context.kernel;
    int least = TypeMatch::impossible;
    for (const Instance& instance : kernel.instances) {
        int cost = 0;
        for (i32 variable = 0; variable < kernel.type_variables; ++variable)
            cost += cost_of(call, instance, variable);
        if (cost < least) {
            least = cost;
            call.instance = &instance;
        }
        if (cost == 0)
            break;
    }
    return call.instance != nullptr ? KILN_OK : refuse_instances(call);
}

/// Stores the number as a T, and tells whether it is in range.
template <class T, class Number>
bool store_as(void* destination, Number number) {
    if constexpr (std::is_same_v<T, bool>) {
        store(destination, number != 0);
        return true;
    } else if constexpr (std::is_floating_point_v<T>) {
        const auto converted = static_cast<T>(number);
        store(destination, converted);
        return !std::isinf(converted) || std::isinf(number);
    } else if constexpr (std::is_integral_v<T> && std::is_integral_v<Number>) {
        store(destination, static_cast<T>(number));
        return std::in_range<T>(number);
    } else {
        return false;
    }
}

kiln_status convert_scalar(Call& call, i32 slot) {
    const kiln_scalar& scalar = scalar_in(call, slot);
    void* destination = &call.arguments[slot].scalar;
    const bool in_range = visit_dtype(call.dtype(slot), [&]<class T>() {
        switch (dtype_info[scalar.dtype].kind) {
        case 'f': return store_as<T>(destination, scalar.value.f);
        case 'u': return store_as<T>(destination, scalar.value.u);
        case 'b': return store_as<T>(destination, i64{scalar.value.i != 0});
        default: return store_as<T>(destination, scalar.value.i);
        }
    });
    if (in_range)
        return KILN_OK;
    return call.context.fail(KILN_ERROR_VALUE, call.slots[slot].name, " must be in the range of ",
                             call.dtype(slot), ", got ", scalar);
}

[[gnu::cold, gnu::noinline]] kiln_status refuse_type(const Call& call, i32 slot) {
    const Given given = given_for(call, slot);
    Message& message = call.context.error() << call.slots[slot].name << " must be ";
    if (given.use == Use::Written)
        message << "exactly " << call.dtype(slot) << " because it is written, got " << given.dtype;
    else if (given.use == Use::Literal)
        message << call.dtype(slot) << ", got the "
                << (given.dtype >= KILN_F16 ? "float " : "integer ") << scalar_in(call, slot);
    else
        message << call.dtype(slot) << " or cast safely to it, got " << given.dtype;
    return KILN_ERROR_TYPE;
}

kiln_status check_type(Call& call, i32 i) {
    const Slot& slot = call.slots[i];
    const Given given = given_for(call, i);
    if (!accepts(call.dtype(i), given.dtype, given.use))
        return refuse_type(call, i);
    if (slot.role == Role::Scalar)
        return convert_scalar(call, i);
    if (is_output_array(slot) && (call.arguments[i].array->flags & KILN_READ_ONLY) != 0)
        return call.context.fail(KILN_ERROR_VALUE, slot.name,
                                 " must be writable, got a read-only array");
    return KILN_OK;
}

} // namespace

[[gnu::flatten]] kiln_status check_types(Call& call) {
    for (i32 i = 0; i < call.slots.size; ++i)
        if (const kiln_status status = take_descriptor(call, i))
            return status;
    if (const kiln_status status = select_instance(call))
        return status;
    for (i32 i = 0; i < call.slots.size; ++i)
        if (const kiln_status status = is_given(call, i) ? check_type(call, i) : KILN_OK)
            return status;
    return KILN_OK;
}

} // namespace kiln::rt
