// The kernels of npbench.k, with their extents first and their results last.
#include <math.h>
#include <string.h>

void atax(long m, long n, const double a[m][n], const double x[n], double y[restrict n]) {
    memset(y, 0, sizeof(double[n]));
#pragma omp parallel for reduction(+ : y[ : n])
    for (long i = 0; i < m; ++i) {
        double dot = 0;
        for (long j = 0; j < n; ++j)
            dot += a[i][j] * x[j];
        for (long j = 0; j < n; ++j)
            y[j] += dot * a[i][j];
    }
}

void gemver(long n, double a[restrict n][n], const double u[2][n], const double v[2][n],
            const double y[n], const double z[n], double w[restrict n]) {
    double x[n];
    memcpy(x, z, sizeof x);
#pragma omp parallel for reduction(+ : x[ : n])
    for (long i = 0; i < n; ++i) {
        const double first = u[0][i], second = u[1][i], weight = 1.2 * y[i];
        for (long j = 0; j < n; ++j) {
            a[i][j] += first * v[0][j] + second * v[1][j];
            x[j] += weight * a[i][j];
        }
    }
#pragma omp parallel for
    for (long i = 0; i < n; ++i) {
        double dot = 0;
        for (long j = 0; j < n; ++j)
            dot += a[i][j] * x[j];
        w[i] = 1.5 * dot;
    }
}

void covariance(long m, long n, const double data[m][n], double out[restrict n][n]) {
    double centre[n] = {};
#pragma omp parallel for reduction(+ : centre[ : n])
    for (long i = 0; i < m; ++i)
        for (long j = 0; j < n; ++j)
            centre[j] += data[i][j] / m;
    memset(out, 0, sizeof(double[n][n]));
#pragma omp parallel for reduction(+ : out[ : n][ : n])
    for (long i = 0; i < m; ++i) {
        double centred[n];
        for (long j = 0; j < n; ++j)
            centred[j] = data[i][j] - centre[j];
        for (long j = 0; j < n; ++j)
            for (long k = 0; k <= j; ++k)
                out[j][k] += centred[j] * centred[k];
    }
    for (long j = 0; j < n; ++j)
        for (long k = 0; k <= j; ++k)
            out[k][j] = out[j][k] = out[j][k] / (m - 1);
}

void floyd_warshall(long n, const int edges[n][n], int path[restrict n][n]) {
    memcpy(path, edges, sizeof(int[n][n]));
#pragma omp parallel
    for (long k = 0; k < n; ++k) {
#pragma omp for
        for (long i = 0; i < n; ++i) {
            if (i == k)
                continue;
            const int first = path[i][k];
#pragma omp simd
            for (long j = 0; j < n; ++j) {
                const int direct = path[i][j], through = first + path[k][j];
                path[i][j] = through < direct ? through : direct;
            }
        }
    }
}

void arc_distance(long n, const double theta1[n], const double phi1[n], const double theta2[n],
                  const double phi2[n], double out[restrict n]) {
#pragma omp parallel for simd
    for (long i = 0; i < n; ++i) {
        const double along = sin((theta2[i] - theta1[i]) / 2),
                     across = sin((phi2[i] - phi1[i]) / 2);
        const double t = along * along + cos(theta1[i]) * cos(theta2[i]) * across * across;
        out[i] = 2 * atan2(sqrt(t), sqrt(1 - t));
    }
}

void go_fast(long n, const double a[n][n], double out[restrict n][n]) {
    double trace = 0;
    for (long i = 0; i < n; ++i)
        trace += tanh(a[i][i]);
#pragma omp parallel for
    for (long i = 0; i < n; ++i)
        for (long j = 0; j < n; ++j)
            out[i][j] = a[i][j] + trace;
}

void gesummv(long m, long n, const double a[m][n], const double b[m][n], const double x[n],
             double out[restrict m]) {
#pragma omp parallel for
    for (long i = 0; i < m; ++i) {
        double first = 0, second = 0;
        for (long j = 0; j < n; ++j) {
            first += a[i][j] * x[j];
            second += b[i][j] * x[j];
        }
        out[i] = 1.5 * first + 1.2 * second;
    }
}

void bicg(long m, long n, const double a[m][n], const double p[n], const double r[m],
          double s[restrict n], double q[restrict m]) {
    memset(s, 0, sizeof(double[n]));
#pragma omp parallel for reduction(+ : s[ : n])
    for (long i = 0; i < m; ++i) {
        const double weight = r[i];
        double dot = 0;
        for (long j = 0; j < n; ++j) {
            s[j] += weight * a[i][j];
            dot += a[i][j] * p[j];
        }
        q[i] = dot;
    }
}

void compute(long m, long n, const long x[m * n], const long y[m * n], long a, long b, long c,
             long out[restrict m * n]) {
#pragma omp parallel for simd
    for (long i = 0; i < m * n; ++i) {
        const long raised = x[i] < 2 ? 2 : x[i];
        out[i] = (raised < 10 ? raised : 10) * a + y[i] * b + c;
    }
}
