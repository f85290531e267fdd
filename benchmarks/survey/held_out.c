// The kernels of held_out.k, with their extents first and their results last.
#include <math.h>
#include <stdint.h>
#include <string.h>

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

static inline int clipped(int x, int low, int high) {
    const int raised = x < low ? low : x;
    return raised < high ? raised : high;
}

void compute(long m, long n, const long x[m * n], const long y[m * n], long a, long b, long c,
             long out[restrict m * n]) {
#pragma omp parallel for simd
    for (long i = 0; i < m * n; ++i) {
        const long raised = x[i] < 2 ? 2 : x[i];
        out[i] = (raised < 10 ? raised : 10) * a + y[i] * b + c;
    }
}

void sharpen(long h, long w, const uint8_t p[h][3 * w], uint8_t out[restrict h - 2][3 * (w - 2)]) {
#pragma omp parallel for
    for (long i = 0; i < h - 2; ++i) {
        const uint8_t *a = p[i], *b = p[i + 1], *c = p[i + 2];
#pragma omp simd
        for (long j = 0; j < 3 * (w - 2); ++j) {
            const int16_t level = 5 * b[j + 3] - (a[j + 3] + c[j + 3] + b[j] + b[j + 6]);
            out[i][j] = clipped(level, 0, 255);
        }
    }
}

// Takes a block of points together, one to a lane.
void rbf(long m, long d, long n, const float points[m][d], const float centres[n][d],
         const float weights[n], float gamma, float out[restrict m]) {
    enum { block = 128 };
#pragma omp parallel for
    for (long first = 0; first < m; first += block) {
        const long count = m - first < block ? m - first : block;
        float p[d][block], total[block] = {};
        for (long i = 0; i < count; ++i)
            for (long k = 0; k < d; ++k)
                p[k][i] = points[first + i][k];
        for (long j = 0; j < n; ++j) {
            float square[block] = {};
            for (long k = 0; k < d; ++k)
                for (long i = 0; i < count; ++i)
                    square[i] += (p[k][i] - centres[j][k]) * (p[k][i] - centres[j][k]);
            for (long i = 0; i < count; ++i)
                total[i] += weights[j] * expf(-gamma * square[i]);
        }
        memcpy(out + first, total, sizeof(float[count]));
    }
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

void feature_counts(long m, long n, const float x[m][n], long bins,
                    long counts[restrict n * bins]) {
    memset(counts, 0, sizeof(long[n * bins]));
#pragma omp parallel for reduction(+ : counts[ : n * bins])
    for (long i = 0; i < m; ++i)
        for (long j = 0; j < n; ++j)
            ++counts[j * bins + clipped(x[i][j] * bins, 0, bins - 1)];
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

typedef struct {
    int64_t order, part;
    double price;
    float discount, tax;
    int32_t quantity, day;
    uint32_t supplier;
    uint16_t line;
    uint8_t carrier;
    bool is_shipped;
} Item;

void pricing(long n, const Item items[n], int32_t last_day, double charged[restrict 8],
             long units[restrict 8], long count[restrict 8]) {
    for (int k = 0; k < 8; ++k)
        charged[k] = units[k] = count[k] = 0;
#pragma omp parallel for reduction(+ : charged[ : 8], units[ : 8], count[ : 8])
    for (long i = 0; i < n; ++i) {
        const Item* item = &items[i];
        // It multiplies, since a branch on it is often mispredicted.
        const int kept = item->is_shipped & (item->day <= last_day);
        charged[item->carrier] += item->price * (1 - item->discount) * (1 + item->tax) * kept;
        units[item->carrier] += item->quantity * kept;
        count[item->carrier] += kept;
    }
}
