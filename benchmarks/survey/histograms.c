// The kernels of histograms.k, with their extents first and their results last.
#include <math.h>
#include <stdint.h>
#include <string.h>

void byte_counts(long h, long w, const uint8_t image[h * w], long counts[restrict 256]) {
    memset(counts, 0, sizeof(long[256]));
#pragma omp parallel for reduction(+ : counts[ : 256])
    for (long i = 0; i < h * w; ++i)
        ++counts[image[i]];
}

static inline long bin_of(double x, long bins) {
    const long bin = x * bins;
    return bin < 0 ? 0 : bin < bins ? bin : bins - 1;
}

void density(long n, const double x[n], const double y[n], const double weights[n], long bins,
             double cells[restrict bins * bins]) {
    memset(cells, 0, sizeof(double[bins * bins]));
#pragma omp parallel for reduction(+ : cells[ : bins * bins])
    for (long i = 0; i < n; ++i)
        cells[bin_of(x[i], bins) * bins + bin_of(y[i], bins)] += weights[i];
}

void interpolate(long n, long m, const double x[n], const double table[m], double out[restrict n]) {
#pragma omp parallel for simd
    for (long k = 0; k < n; ++k) {
        const double at = x[k] * (m - 1);
        const int i = fmin(fmax(at, 0), m - 2);
        out[k] = table[i] + (at - i) * (table[i + 1] - table[i]);
    }
}

static inline int clipped(int x, int low, int high) {
    const int raised = x < low ? low : x;
    return raised < high ? raised : high;
}

void feature_counts(long m, long n, const float x[m][n], long bins,
                    long counts[restrict n * bins]) {
    memset(counts, 0, sizeof(long[n * bins]));
#pragma omp parallel for reduction(+ : counts[ : n * bins])
    for (long i = 0; i < m; ++i)
        for (long j = 0; j < n; ++j)
            ++counts[j * bins + clipped(x[i][j] * bins, 0, bins - 1)];
}
