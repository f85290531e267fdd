// The kernels of histograms.k, with their extents first and their results last.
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
