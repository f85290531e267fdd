// Calls any kernel many times through the C interface, with no Python between the calls.
#include "kiln/abi/abi.h"

#include <span>

extern "C" void release(const kiln_module* module, kiln_array* results, int result_count) {
    for (kiln_array& result : std::span(results, result_count)) {
        module->free(result.data);
        result = {};
    }
}

// Each call allocates the array results, which are freed before the next. The last ones are kept.
extern "C" kiln_status repeat(const kiln_module* module, void* const* arguments,
                              kiln_array* results, int result_count, int calls) {
    kiln_call call{};
    for (int i = 0; i < calls; ++i) {
        release(module, results, result_count);
        if (const kiln_status status = module->invoke(0, arguments, &call); status != KILN_OK)
            return status;
    }
    return KILN_OK;
}
