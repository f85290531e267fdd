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

// Takes a block of rows together, one to a lane.
void leverages(long n, long d, const double x[n][d], const double inverse[d][d],
               double out[restrict n]) {
    enum { block = 128 };
#pragma omp parallel for
    for (long first = 0; first < n; first += block) {
        const long count = n - first < block ? n - first : block;
        double p[d][block], total[block] = {};
        for (long i = 0; i < count; ++i)
            for (long k = 0; k < d; ++k)
                p[k][i] = x[first + i][k];
        for (long j = 0; j < d; ++j)
            for (long k = 0; k < d; ++k)
                for (long i = 0; i < count; ++i)
                    total[i] += p[j][i] * inverse[j][k] * p[k][i];
        memcpy(out + first, total, sizeof(double[count]));
    }
}
