// Prints the seconds that all cores take to move the large workloads' bytes, and their f64 flops.
#include <immintrin.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifdef __AVX512F__
typedef double Vector __attribute__((vector_size(64)));
#define stream _mm512_stream_pd
#else
typedef double Vector __attribute__((vector_size(32)));
#define stream _mm256_stream_pd
#endif

enum { bytes = 256000000, vectors = bytes / sizeof(Vector), chains = 12, rounds = 1 << 22 };

// Reads 64 MB, then copies it.
static void read_then_copy(Vector* data) {
    enum { count = vectors / 4, apart = 2 * count + 65 };
#pragma omp parallel
    {
        Vector total = {0};
#pragma omp for
        for (long i = 0; i < count; ++i)
            total += data[i];
#pragma omp for
        for (long i = 0; i < count; ++i)
            stream((double*)(data + apart + i), data[i] + total);
    }
}

// Rewrites 256 MB in place.
static void update(Vector* data) {
#pragma omp parallel for
    for (long i = 0; i < vectors; ++i)
        data[i] = data[i] * 0.5 + 1.0;
}

static void multiply_and_add(Vector* data) {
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
}

static double best_seconds(void (*work)(Vector*), Vector* data) {
    double best = 1e9;
    for (int attempt = 0; attempt < 100; ++attempt) {
        const double start = omp_get_wtime();
        work(data);
        const double seconds = omp_get_wtime() - start;
        best = seconds < best ? seconds : best;
    }
    return best;
}

int main(void) {
    Vector* data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return EXIT_FAILURE;
    madvise(data, bytes, MADV_HUGEPAGE);
    const double operations = 2.0 * rounds * chains * sizeof(Vector) / 8 * omp_get_max_threads();
    printf("update %g\n", best_seconds(update, data));
    printf("read_then_copy %g\n", best_seconds(read_then_copy, data));
    printf("flops %g\n", operations / best_seconds(multiply_and_add, data));
    return EXIT_SUCCESS;
}
