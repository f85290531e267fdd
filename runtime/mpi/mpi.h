/* A kiln_communicator on MPI. Valid as C11 and as C++20. It is only this header, so the program's
 * own MPI serves it and the runtime library needs none. */
#ifndef KILN_MPI_H
#define KILN_MPI_H

#include "kiln/abi/arrays.h"
#include "kiln/abi/communicator.h"

#include <assert.h>
#include <mpi.h>
#include <string.h>
#ifndef __cplusplus
#include <threads.h>
#endif

typedef struct kiln_mpi {
    kiln_communicator communicator;
    MPI_Comm comm;
    MPI_Op merge;
} kiln_mpi;

static_assert(sizeof(MPI_Request) <= sizeof(kiln_request), "a request must fit its room");

/* An operation of MPI's has no argument to carry it. */
static thread_local void (*kiln_mpi_current_merge)(const void* left, void* right);

static inline void kiln_mpi_merge(void* left, void* right, int* count, MPI_Datatype* type) {
    (void)type;
    if (*count != 0)
        kiln_mpi_current_merge(left, right);
}

static inline MPI_Comm kiln_mpi_comm(void* context) {
    return KILN_CAST(kiln_mpi*, context)->comm;
}

/* MPI would cut an array of bytes into pieces, but never one element. */
static inline MPI_Datatype kiln_mpi_element(int32_t bytes) {
    MPI_Datatype type;
    MPI_Type_contiguous(bytes, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    return type;
}

static inline void kiln_mpi_reduce(void* context, void* record, int32_t bytes,
                                   void (*merge)(const void* left, void* right)) {
    const kiln_mpi* mpi = KILN_CAST(kiln_mpi*, context);
    MPI_Datatype type = kiln_mpi_element(bytes);
    kiln_mpi_current_merge = merge;
    MPI_Allreduce(MPI_IN_PLACE, record, 1, type, mpi->merge, mpi->comm);
    MPI_Type_free(&type);
}

static inline void kiln_mpi_gather(void* context, void* whole, int32_t element_bytes,
                                   const int32_t* counts, const int32_t* starts) {
    MPI_Datatype type = kiln_mpi_element(element_bytes);
    MPI_Allgatherv(MPI_IN_PLACE, 0, type, whole, counts, starts, type, kiln_mpi_comm(context));
    MPI_Type_free(&type);
}

static inline void kiln_mpi_send(void* context, int32_t to, const void* data, int32_t bytes,
                                 kiln_request* request) {
    MPI_Request started;
    MPI_Isend(data, bytes, MPI_BYTE, to, 0, kiln_mpi_comm(context), &started);
    memcpy(request, &started, sizeof(MPI_Request));
}

static inline void kiln_mpi_wait(void* context, kiln_request* request) {
    MPI_Request started;
    (void)context;
    memcpy(&started, request, sizeof(MPI_Request));
    MPI_Wait(&started, MPI_STATUS_IGNORE);
}

static inline void kiln_mpi_receive(void* context, int32_t from, void* data, int32_t bytes) {
    MPI_Recv(data, bytes, MPI_BYTE, from, 0, kiln_mpi_comm(context), MPI_STATUS_IGNORE);
}

/* Collective. Kiln talks on a duplicate, so its messages never meet the program's. A failure of MPI
 * there ends the job, since the ranks could no longer agree on it. `mpi` must not move. */
static inline void kiln_mpi_open(kiln_mpi* mpi, MPI_Comm comm) {
    const kiln_communicator communicator = {mpi,
                                            0,
                                            0,
                                            kiln_mpi_reduce,
                                            kiln_mpi_gather,
                                            kiln_mpi_send,
                                            kiln_mpi_wait,
                                            kiln_mpi_receive};
    mpi->communicator = communicator;
    if (MPI_Comm_dup(comm, &mpi->comm) != MPI_SUCCESS) /* if the program has errors return */
        MPI_Abort(comm, 1);
    MPI_Comm_set_errhandler(mpi->comm, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(mpi->comm, &mpi->communicator.rank);
    MPI_Comm_size(mpi->comm, &mpi->communicator.ranks);
    MPI_Op_create(kiln_mpi_merge, 0, &mpi->merge);
}

/* Collective, and does nothing after MPI_Finalize. */
static inline void kiln_mpi_close(kiln_mpi* mpi) {
    int is_over = 0;
    MPI_Finalized(&is_over);
    if (is_over)
        return;
    MPI_Op_free(&mpi->merge);
    MPI_Comm_free(&mpi->comm);
}

#ifdef __cplusplus
namespace kiln {

/// Pass it as `kiln::Options{.communicator = world}`.
class Communicator {
public:
    explicit Communicator(MPI_Comm comm) { kiln_mpi_open(&mpi_, comm); }
    Communicator(const Communicator&) = delete;
    Communicator& operator=(const Communicator&) = delete;
    ~Communicator() { kiln_mpi_close(&mpi_); }

    /// What this rank holds of so many elements.
    kiln_share share(int64_t count) const {
        return kiln_partition(count, mpi_.communicator.rank, mpi_.communicator.ranks);
    }

    operator const kiln_communicator*() const { return &mpi_.communicator; }

private:
    kiln_mpi mpi_;
};

} // namespace kiln
#endif

#endif
