// The kernels of products.k, with their extents first and their results last.
#include <string.h>

void cross_products(long n, long p, long q, const double a[n][p], const double b[n][q],
                    double out[restrict p][q]) {
    memset(out, 0, sizeof(double[p][q]));
#pragma omp parallel for reduction(+ : out[ : p][ : q])
    for (long i = 0; i < n; ++i)
        for (long j = 0; j < p; ++j)
            for (long k = 0; k < q; ++k)
                out[j][k] += a[i][j] * b[i][k];
}

void project(long n, long d, long k, const float points[n][d], const float basis[d][k],
             float out[restrict n][k]) {
    float columns[k][d];
    for (long c = 0; c < d; ++c)
        for (long j = 0; j < k; ++j)
            columns[j][c] = basis[c][j];
#pragma omp parallel for
    for (long i = 0; i < n; ++i)
        for (long j = 0; j < k; ++j) {
            float total = 0;
            for (long c = 0; c < d; ++c)
                total += points[i][c] * columns[j][c];
            out[i][j] = total;
        }
}
