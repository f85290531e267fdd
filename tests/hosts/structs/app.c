// Runs sim.k from C, which gets structs of the host's layout without reading its C++ header.
#include "sim.h"

#include <stdio.h>

int main(void) {
    sim_Cell cells[] = {{true, {{0, 1}, {0, 2}}, {{1, 2, 3}, {4, 5, 6}}, {100, 0}},
                        {false, {{0, 3}, {0, 4}}, {{0}}, {100, 0}}};
    kiln_array structs = kiln_structs(cells, 2, sizeof cells[0]);
    kiln_array cell_columns[6];
    sim_Cell_columns(&structs, cell_columns);
    double total = 0;
    kiln_call call = {0};
    if (sim_cells(cell_columns, &total, &call) != KILN_OK || call.path != KILN_PATH_FAST)
        puts(call.message);
    printf("%g %g %g %g\n", total, cells[0].weights[1][2], cells[0].centre.v, cells[1].centre.v);

    sim_Handle handle = {.x = 1, .opaque = "pointer", .mass = 4};
    structs = kiln_structs(&handle, 1, sizeof handle);
    kiln_array handle_columns[2];
    sim_Handle_columns(&structs, handle_columns);
    if (sim_handles(handle_columns, &call) != KILN_OK || call.path != KILN_PATH_FAST)
        puts(call.message);
    printf("%g %s %g\n", handle.x, (const char*)handle.opaque, handle.mass);
    return 0;
}
