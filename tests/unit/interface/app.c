/* Uses the generated headers from C. Exits with 0 if every check holds. */
#include <complex.h>
#include <errno.h>
#include <string.h>

#include "kiln/abi/dlpack.h"
#include "odd.h"
#include "sim.h"

int main(void) {
    const double values[] = {1, 2, 3};
    const kiln_array x = kiln_vector(values, KILN_F64, 3);
    kiln_array y = {0};
    assert(sim_twice(&x, &y, NULL) == KILN_OK && ((double*)y.data)[2] == 6);
    kiln_free(y.data);

    sim_Pt pts[] = {{1, 10}, {2, 20}};
    const kiln_array structs = kiln_structs(pts, 2, sizeof pts[0]);
    kiln_array columns[2];
    sim_Pt_columns(&structs, columns);
    double total = 0;
    kiln_call call = {0};
    assert(sim_drift(columns, 1, &total, NULL, &call) == KILN_OK);
    assert(total == 5 && call.path == KILN_PATH_FAST);

    const kiln_module* module = kiln_module_sim();
    assert(strstr(module->manifest, "\"symbol\":\"sim_drift\"") != NULL);
    assert(module->invoke(9, NULL, &call) == KILN_ERROR_VALUE);
    assert(strcmp(call.message, "the module has no kernel 9: it has 5") == 0);
    static_assert(offsetof(sim_Atom, at) == 24, "C gets the layout of the host's struct");
    return 0;
}
