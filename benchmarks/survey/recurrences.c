// The kernels of recurrences.k, with their extents first and their results last.
#include <math.h>
#include <string.h>

void ema(long m, long n, const float x[m][n], float alpha, float y[restrict m][n]) {
    memcpy(y[0], x[0], sizeof y[0]);
#pragma omp parallel
    for (long t = 1; t < m; ++t) {
        // A static schedule gives a thread the same series at each time.
#pragma omp for simd schedule(static) nowait
        for (long j = 0; j < n; ++j)
            y[t][j] = alpha * x[t][j] + (1 - alpha) * y[t - 1][j];
    }
}

void running_totals(long m, long n, const double x[m][n], double out[restrict m][n]) {
#pragma omp parallel for
    for (long i = 0; i < m; ++i) {
        double total = 0;
        for (long j = 0; j < n; ++j)
            out[i][j] = total += x[i][j];
    }
}

// Solves a few rows together, since one alone waits for each division.
void tridiagonal(long m, long n, const double lower[m][n], const double diagonal[m][n],
                 const double upper[m][n], const double b[m][n], double x[restrict m][n]) {
    enum { group = 4 };
#pragma omp parallel for
    for (long first = 0; first < m; first += group) {
        const long end = first + group < m ? first + group : m;
        double c[n][group];
        for (long s = first; s < end; ++s) {
            c[0][s - first] = upper[s][0] / diagonal[s][0];
            x[s][0] = b[s][0] / diagonal[s][0];
        }
        for (long i = 1; i < n; ++i)
            for (long s = first; s < end; ++s) {
                const double scale = 1 / (diagonal[s][i] - lower[s][i] * c[i - 1][s - first]);
                c[i][s - first] = upper[s][i] * scale;
                x[s][i] = (b[s][i] - lower[s][i] * x[s][i - 1]) * scale;
            }
        for (long i = n - 2; i >= 0; --i)
            for (long s = first; s < end; ++s)
                x[s][i] -= c[i][s - first] * x[s][i + 1];
    }
}

void drawdowns(long m, long n, const double prices[m][n], double out[restrict m]) {
#pragma omp parallel for
    for (long i = 0; i < m; ++i) {
        double peak = prices[i][0], fall = 0;
        for (long t = 0; t < n; ++t) {
            peak = fmax(peak, prices[i][t]);
            fall = fmax(fall, peak - prices[i][t]);
        }
        out[i] = fall;
    }
}

// Filters a few rows together, since one alone waits for each result.
void biquad(long m, long n, const double x[m][n], const double b[3], const double a[3],
            double y[restrict m][n]) {
    enum { group = 4 };
    const double b0 = b[0], b1 = b[1], b2 = b[2], a1 = a[1], a2 = a[2];
#pragma omp parallel for
    for (long top = 0; top < m; top += group) {
        const long count = m - top < group ? m - top : group;
        double first[group] = {}, second[group] = {};
        for (long t = 0; t < n; ++t)
            for (long s = 0; s < count; ++s) {
                const double in = x[top + s][t], out = b0 * in + first[s];
                first[s] = b1 * in - a1 * out + second[s];
                second[s] = b2 * in - a2 * out;
                y[top + s][t] = out;
            }
    }
}
