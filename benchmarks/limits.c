// Prints the bytes that all cores can read, write, copy and update in a second, and their f64
// flops.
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

// Each loop touches 64 MB, as the smallest of the large workloads does. Walking four parts at
// once keeps more cache lines in flight.
enum { bytes = 64000000, vectors = bytes / sizeof(Vector), part = vectors / 4 };
enum { chains = 12, rounds = 1 << 20 };

static void read_all(Vector* data) {
#pragma omp parallel
    {
        Vector total = {0};
#pragma omp for
        for (long i = 0; i < part; ++i)
            total += (data[i] + data[i + part]) + (data[i + 2 * part] + data[i + 3 * part]);
        data[omp_get_thread_num()][0] = total[0] < 0 || total[1] < 0;
    }
}

static void write_all(Vector* data) {
#pragma omp parallel for
    for (long i = 0; i < vectors; ++i)
        stream((double*)(data + i), (Vector){0} + 1);
}

static void copy_half(Vector* data) {
#pragma omp parallel for
    for (long i = 0; i < vectors / 2; ++i)
        stream((double*)(data + vectors / 2 + i), data[i]);
}

static void update_all(Vector* data) {
#pragma omp parallel for
    for (long i = 0; i < part; ++i)
        for (long at = i; at < vectors; at += part)
            data[at] = data[at] * 0.5 + 1.0;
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
    for (int attempt = 0; attempt < 40; ++attempt) {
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
    printf("written %g\n", bytes / best_seconds(write_all, data));
    printf("read %g\n", bytes / best_seconds(read_all, data));
    printf("copied %g\n", bytes / 2 / best_seconds(copy_half, data));
    printf("updated %g\n", bytes / best_seconds(update_all, data));
    printf("flops %g\n", operations / best_seconds(multiply_and_add, data));
    return EXIT_SUCCESS;
}
