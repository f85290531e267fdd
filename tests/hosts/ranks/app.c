/* A collective call from C. */
#include "arrays.k.h"
#include "kiln/mpi/mpi.h"

#include <stdio.h>

int main(int argc, char** argv) {
    enum { count = 2500 };
    static double x[count];
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    kiln_mpi mpi;
    kiln_mpi_open(&mpi, MPI_COMM_WORLD);
    const kiln_share share = kiln_partition(count, mpi.communicator.rank, mpi.communicator.ranks);
    for (int64_t i = 0; i < share.count; ++i)
        x[i] = 3.0;

    kiln_call call = {0};
    kiln_distribute(&call, &mpi.communicator);
    kiln_array own = kiln_dense(x, KILN_F64, 1, &share.count);
    const kiln_status status = arrays_normalize(&own, &own, &call);
    fputs(status != KILN_OK ? call.message : "", stderr);
    kiln_mpi_close(&mpi);
    MPI_Finalize();
    return status == KILN_OK && share.count > 0 && x[share.count - 1] == 3.0 / 150.0 ? 0 : 1;
}
