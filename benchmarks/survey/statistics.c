// The kernels of statistics.k, with their extents first and their results last.
#include <math.h>

void column_scores(long m, long n, const double x[m][n], double out[restrict m][n]) {
    double centre[n] = {}, scale[n] = {};
#pragma omp parallel for reduction(+ : centre[ : n])
    for (long i = 0; i < m; ++i)
        for (long j = 0; j < n; ++j)
            centre[j] += x[i][j] / m;
#pragma omp parallel for reduction(+ : scale[ : n])
    for (long i = 0; i < m; ++i)
        for (long j = 0; j < n; ++j)
            scale[j] += (x[i][j] - centre[j]) * (x[i][j] - centre[j]);
    for (long j = 0; j < n; ++j)
        scale[j] = sqrt(m / scale[j]);
#pragma omp parallel for
    for (long i = 0; i < m; ++i)
        for (long j = 0; j < n; ++j)
            out[i][j] = (x[i][j] - centre[j]) * scale[j];
}

void row_summary(long m, long n, const float x[m][n], float lows[m], float highs[m],
                 float centres[m], float variances[m]) {
#pragma omp parallel for
    for (long i = 0; i < m; ++i) {
        float low = x[i][0], high = low, total = 0, squares = 0;
        for (long j = 0; j < n; ++j) {
            low = fminf(low, x[i][j]);
            high = fmaxf(high, x[i][j]);
            total += x[i][j];
        }
        const float centre = total / n;
        for (long j = 0; j < n; ++j)
            squares += (x[i][j] - centre) * (x[i][j] - centre);
        lows[i] = low, highs[i] = high, centres[i] = centre, variances[i] = squares / n;
    }
}

void correlations(long m, long n, const double x[m][n], const double y[m], double out[restrict n]) {
    double centre[n] = {}, products[n] = {}, squares[n] = {}, level = 0, spread = 0;
#pragma omp parallel for reduction(+ : centre[ : n], level)
    for (long i = 0; i < m; ++i) {
        level += y[i] / m;
        for (long j = 0; j < n; ++j)
            centre[j] += x[i][j] / m;
    }
#pragma omp parallel for reduction(+ : products[ : n], squares[ : n], spread)
    for (long i = 0; i < m; ++i) {
        const double dy = y[i] - level;
        spread += dy * dy;
        for (long j = 0; j < n; ++j) {
            const double dx = x[i][j] - centre[j];
            products[j] += dx * dy;
            squares[j] += dx * dx;
        }
    }
    for (long j = 0; j < n; ++j)
        out[j] = products[j] / sqrt(squares[j] * spread);
}

void chi_square(long m, long n, const double observed[m][n], double* out) {
    double rows[m], columns[n] = {}, total = 0, statistic = 0;
#pragma omp parallel for reduction(+ : columns[ : n], total)
    for (long i = 0; i < m; ++i) {
        double row = 0;
        for (long j = 0; j < n; ++j) {
            row += observed[i][j];
            columns[j] += observed[i][j];
        }
        rows[i] = row;
        total += row;
    }
#pragma omp parallel for reduction(+ : statistic)
    for (long i = 0; i < m; ++i) {
        const double share = rows[i] / total;
        for (long j = 0; j < n; ++j) {
            const double expected = share * columns[j], excess = observed[i][j] - expected;
            statistic += excess * excess / expected;
        }
    }
    *out = statistic;
}
