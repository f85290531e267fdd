// The kernels of held_out.k, with their extents first and their results last.
#include <math.h>
#include <stdint.h>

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

static inline uint8_t least(uint8_t a, uint8_t b, uint8_t c) {
    const uint8_t first = a < b ? a : b;
    return first < c ? first : c;
}

void erode(long h, long w, const uint8_t p[h][w], uint8_t out[restrict h - 2][w - 2]) {
#pragma omp parallel for
    for (long i = 0; i < h - 2; ++i) {
        const uint8_t *a = p[i], *b = p[i + 1], *c = p[i + 2];
#pragma omp simd
        for (long j = 0; j < w - 2; ++j)
            out[i][j] = least(least(a[j], b[j], c[j]), least(a[j + 1], b[j + 1], c[j + 1]),
                              least(a[j + 2], b[j + 2], c[j + 2]));
    }
}

void composite(long h, long w, const uint8_t top[h * w][3], const uint8_t bottom[h * w][3],
               const uint8_t opacity[h * w], uint8_t out[restrict h * w][3]) {
#pragma omp parallel for simd
    for (long i = 0; i < h * w; ++i) {
        const uint16_t a = opacity[i];
        for (int k = 0; k < 3; ++k)
            out[i][k] = (uint16_t)(a * top[i][k] + (255 - a) * bottom[i][k] + 127) / 255;
    }
}

void cosines(long m, long n, const float vectors[m][n], const float query[n],
             float out[restrict m]) {
    float scale = 0;
    for (long j = 0; j < n; ++j)
        scale += query[j] * query[j];
#pragma omp parallel for
    for (long i = 0; i < m; ++i) {
        float dot = 0, square = 0;
        for (long j = 0; j < n; ++j) {
            dot += vectors[i][j] * query[j];
            square += vectors[i][j] * vectors[i][j];
        }
        out[i] = dot / sqrtf(square * scale);
    }
}

void interpolate(long n, long m, const double x[n], const double table[m], double out[restrict n]) {
#pragma omp parallel for simd
    for (long k = 0; k < n; ++k) {
        const double at = x[k] * (m - 1);
        const int i = fmin(fmax(at, 0), m - 2);
        out[k] = table[i] + (at - i) * (table[i + 1] - table[i]);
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

typedef struct {
    int64_t time;
    int32_t raw;
    float gain, offset;
    uint32_t sensor;
    double value, latitude, longitude;
    uint8_t status;
    bool is_valid;
} Reading;

void calibrate(long n, Reading readings[n], double bound, double* total, long* valid) {
    double sum = 0;
    long count = 0;
#pragma omp parallel for reduction(+ : sum, count)
    for (long i = 0; i < n; ++i) {
        Reading* r = &readings[i];
        r->value = (double)r->raw * r->gain + r->offset;
        r->is_valid = (r->status != 0) & (fabs(r->value) < bound);
        sum += r->value * r->is_valid;
        count += r->is_valid;
    }
    *total = sum, *valid = count;
}
