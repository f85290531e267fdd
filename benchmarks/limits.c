// Prints the bytes per second that all cores can move, and their f64 flops.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifdef __AVX512F__
typedef double Vector __attribute__((vector_size(64)));
#else
typedef double Vector __attribute__((vector_size(32)));
#endif

enum { bytes = 256 << 20, vectors = bytes / sizeof(Vector), chains = 12, rounds = 1 << 22 };

static double scale_in_place(Vector* data) {
#pragma omp parallel for
    for (long i = 0; i < vectors; ++i)
        data[i] = data[i] * 0.5 + 1.0;
    return 2.0 * bytes;
}

static double multiply_and_add(Vector* data) {
#pragma omp parallel
    {
        Vector chain[chains];
        for (int c = 0; c < chains; ++c)
            chain[c] = data[c];
        for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
            for (int c = 0; c < chains; ++c)
                chain[c] = chain[c] * 0.5 + 1.0;
        }
        for (int c = 0; c < chains; ++c)
            data[chains * (1 + omp_get_thread_num()) + c] = chain[c];
    }
    return 2.0 * rounds * chains * sizeof(Vector) / sizeof(double) * omp_get_max_threads();
}

static double best_rate(double (*work)(Vector*), Vector* data) {
    double best = 0;
    for (int attempt = 0; attempt < 20; ++attempt) {
        const double start = omp_get_wtime();
        const double amount = work(data);
        const double rate = amount / (omp_get_wtime() - start);
        best = rate > best ? rate : best;
    }
    return best;
}

int main(void) {
    Vector* data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return EXIT_FAILURE;
    madvise(data, bytes, MADV_HUGEPAGE);
    const double bandwidth = best_rate(scale_in_place, data);
    printf("%g %g\n", bandwidth, best_rate(multiply_and_add, data));
    return EXIT_SUCCESS;
}
