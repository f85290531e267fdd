// The kernels of stencils.k, with their extents first and their results last.
#include <math.h>

static void average(long n, const double from[n], double to[restrict n]) {
#pragma omp parallel for
    for (long i = 1; i < n - 1; ++i)
        to[i] = 0.33333 * (from[i - 1] + from[i] + from[i + 1]);
}

void jacobi_1d(long n, double a[n], double b[n], long steps) {
    for (long t = 0; t < steps; ++t) {
        average(n, a, b);
        average(n, b, a);
    }
}

void fdtd_2d(long m, long n, double ex[restrict m][n], double ey[restrict m][n],
             double hz[restrict m][n], long steps) {
#pragma omp parallel
    for (long t = 0; t < steps; ++t) {
#pragma omp for
        for (long i = 0; i < m; ++i) {
            if (i > 0)
                for (long j = 0; j < n; ++j)
                    ey[i][j] -= 0.5 * (hz[i][j] - hz[i - 1][j]);
            for (long j = 1; j < n; ++j)
                ex[i][j] -= 0.5 * (hz[i][j] - hz[i][j - 1]);
        }
#pragma omp for
        for (long i = 0; i < m - 1; ++i)
            for (long j = 0; j < n - 1; ++j)
                hz[i][j] -= 0.7 * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
    }
}

static void heat(long l, long m, long n, const double u[l][m][n], double to[restrict l][m][n]) {
#pragma omp parallel for
    for (long i = 1; i < l - 1; ++i)
        for (long j = 1; j < m - 1; ++j)
#pragma omp simd
            for (long k = 1; k < n - 1; ++k) {
                const double c = u[i][j][k];
                to[i][j][k] = 0.125 * (u[i + 1][j][k] - 2 * c + u[i - 1][j][k]) +
                              0.125 * (u[i][j + 1][k] - 2 * c + u[i][j - 1][k]) +
                              0.125 * (u[i][j][k + 1] - 2 * c + u[i][j][k - 1]) + c;
            }
}

void heat_3d(long l, long m, long n, double a[l][m][n], double b[l][m][n], long steps) {
    for (long t = 0; t < steps; ++t) {
        heat(l, m, n, a, b);
        heat(l, m, n, b, a);
    }
}

#define LAPLACIAN(i, j)                                                                            \
    (4 * u[i][j][k] - (u[(i) + 1][j][k] + u[(i) - 1][j][k] + u[i][(j) + 1][k] + u[i][(j) - 1][k]))

static inline double limited(double flux, double slope) {
    return flux * slope > 0 ? 0 : flux;
}

void hdiff(long l, long m, long n, const double u[l][m][n], const double coeff[l - 4][m - 4][n],
           double out[restrict l - 4][m - 4][n]) {
#pragma omp parallel for
    for (long i = 2; i < l - 2; ++i)
        for (long j = 2; j < m - 2; ++j)
#pragma omp simd
            for (long k = 0; k < n; ++k) {
                const double c = u[i][j][k], lap = LAPLACIAN(i, j);
                const double total = limited(LAPLACIAN(i + 1, j) - lap, u[i + 1][j][k] - c) -
                                     limited(lap - LAPLACIAN(i - 1, j), c - u[i - 1][j][k]) +
                                     limited(LAPLACIAN(i, j + 1) - lap, u[i][j + 1][k] - c) -
                                     limited(lap - LAPLACIAN(i, j - 1), c - u[i][j - 1][k]);
                out[i - 2][j - 2][k] = c - coeff[i - 2][j - 2][k] * total;
            }
}

void wave(long m, long n, const float u[m][n], const float before[m][n], const float speed[m][n],
          float out[restrict m - 4][n - 4]) {
#pragma omp parallel for
    for (long i = 2; i < m - 2; ++i)
#pragma omp simd
        for (long j = 2; j < n - 2; ++j) {
            const float near = u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1];
            const float far = u[i - 2][j] + u[i + 2][j] + u[i][j - 2] + u[i][j + 2];
            const float lap = 1.33333f * near - 0.08333f * far - 5 * u[i][j];
            out[i - 2][j - 2] = 2 * u[i][j] - before[i][j] + speed[i][j] * speed[i][j] * lap;
        }
}

void vorticity(long l, long m, long n, const float u[l][m][n], const float v[l][m][n],
               const float w[l][m][n], float h, float out[restrict l - 2][m - 2][n - 2]) {
    const float scale = 0.5f / h;
#pragma omp parallel for
    for (long i = 1; i < l - 1; ++i)
        for (long j = 1; j < m - 1; ++j)
#pragma omp simd
            for (long k = 1; k < n - 1; ++k) {
                const float x = w[i][j + 1][k] - w[i][j - 1][k] - (v[i][j][k + 1] - v[i][j][k - 1]);
                const float y = u[i][j][k + 1] - u[i][j][k - 1] - (w[i + 1][j][k] - w[i - 1][j][k]);
                const float z = v[i + 1][j][k] - v[i - 1][j][k] - (u[i][j + 1][k] - u[i][j - 1][k]);
                out[i - 1][j - 1][k - 1] = sqrtf(x * x + y * y + z * z) * scale;
            }
}
