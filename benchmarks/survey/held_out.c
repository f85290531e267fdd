// The kernels of held_out.k, with their extents first and their results last.
#include <math.h>
#include <stdint.h>
#include <string.h>

// Keeps a tile of the product in registers.
void doitgen(long r, long q, long p, double a[restrict r * q][p], const double c[p][p]) {
    enum { rows = 4, width = 12 };
    double padded[p][(p + width - 1) / width * width] = {};
    for (long k = 0; k < p; ++k)
        memcpy(padded[k], c[k], sizeof c[k]);
#pragma omp parallel for
    for (long top = 0; top < r * q; top += rows) {
        const long count = r * q - top < rows ? r * q - top : rows;
        double out[rows][p + width];
        const double* in[rows];
        for (int s = 0; s < rows; ++s)
            in[s] = a[top + (s < count ? s : 0)];
        for (long first = 0; first < p; first += width) {
            double tile[rows][width] = {};
            for (long k = 0; k < p; ++k)
                for (int s = 0; s < rows; ++s)
#pragma omp simd
                    for (int j = 0; j < width; ++j)
                        tile[s][j] += in[s][k] * padded[k][first + j];
            for (int s = 0; s < rows; ++s)
                memcpy(out[s] + first, tile[s], sizeof tile[s]);
        }
        for (long s = 0; s < count; ++s)
            memcpy(a[top + s], out[s], sizeof(double[p]));
    }
}

void pressure_source(long m, long n, const double u[m][n], const double v[m][n], double h,
                     double dt, double out[restrict m - 2][n - 2]) {
    const double scale = 0.5 / h, rate = 1 / dt;
#pragma omp parallel for
    for (long i = 1; i < m - 1; ++i)
#pragma omp simd
        for (long j = 1; j < n - 1; ++j) {
            const double ux = (u[i][j + 1] - u[i][j - 1]) * scale;
            const double uy = (u[i + 1][j] - u[i - 1][j]) * scale;
            const double vx = (v[i][j + 1] - v[i][j - 1]) * scale;
            const double vy = (v[i + 1][j] - v[i - 1][j]) * scale;
            out[i - 1][j - 1] = (ux + vy) * rate - ux * ux - 2 * uy * vx - vy * vy;
        }
}

void binarize(long h, long w, const uint8_t p[h][w], int16_t offset,
              uint8_t out[restrict h - 4][w - 4]) {
#pragma omp parallel for
    for (long i = 0; i < h - 4; ++i) {
        int16_t rows[w];
#pragma omp simd
        for (long j = 0; j < w; ++j)
            rows[j] = p[i][j] + p[i + 1][j] + p[i + 2][j] + p[i + 3][j] + p[i + 4][j];
#pragma omp simd
        for (long j = 0; j < w - 4; ++j) {
            const int16_t box = rows[j] + rows[j + 1] + rows[j + 2] + rows[j + 3] + rows[j + 4];
            const int16_t level = 25 * (p[i + 2][j + 2] + offset);
            out[i][j] = level > box ? 255 : 0;
        }
    }
}

// Takes a block of points together, one to a lane. The unit of length is the side of the cube.
void coordination(long m, long n, const double a[m][3], const double b[n][3], double side,
                  double reach, long out[restrict m]) {
    enum { block = 128 };
    const double scale = 1 / side, limit = reach * scale * reach * scale;
#pragma omp parallel for
    for (long first = 0; first < m; first += block) {
        const long count = m - first < block ? m - first : block;
        double p[3][block];
        long near[block] = {};
        for (long i = 0; i < count; ++i)
            for (int k = 0; k < 3; ++k)
                p[k][i] = a[first + i][k] * scale;
        for (long j = 0; j < n; ++j) {
            const double x = b[j][0] * scale, y = b[j][1] * scale, z = b[j][2] * scale;
            for (long i = 0; i < count; ++i) {
                double dx = p[0][i] - x, dy = p[1][i] - y, dz = p[2][i] - z;
                dx -= rint(dx), dy -= rint(dy), dz -= rint(dz);
                near[i] += dx * dx + dy * dy + dz * dz < limit;
            }
        }
        memcpy(out + first, near, sizeof(long[count]));
    }
}

void higher_moments(long m, long n, const double x[m][n], double skewness[restrict m],
                    double kurtosis[restrict m]) {
#pragma omp parallel for
    for (long i = 0; i < m; ++i) {
        double total = 0, second = 0, third = 0, fourth = 0;
        for (long j = 0; j < n; ++j)
            total += x[i][j];
        const double centre = total / n;
        for (long j = 0; j < n; ++j) {
            const double centred = x[i][j] - centre, square = centred * centred;
            second += square;
            third += square * centred;
            fourth += square * square;
        }
        const double variance = second / n;
        skewness[i] = third / (second * sqrt(variance));
        kurtosis[i] = fourth / (second * variance) - 3;
    }
}

// Finds the rings of a whole row first, since that vectorises.
void radial_profile(long h, long w, const double image[h][w], double y, double x, long rings,
                    double out[restrict rings]) {
    long counts[rings] = {};
    memset(out, 0, sizeof(double[rings]));
#pragma omp parallel for reduction(+ : out[ : rings], counts[ : rings])
    for (long i = 0; i < h; ++i) {
        int ring[w];
        for (int j = 0; j < w; ++j)
            ring[j] = fmin(sqrt((i - y) * (i - y) + (j - x) * (j - x)), rings - 1);
        for (long j = 0; j < w; ++j) {
            out[ring[j]] += image[i][j];
            ++counts[ring[j]];
        }
    }
    for (long k = 0; k < rings; ++k)
        out[k] /= counts[k];
}

void garch(long m, long n, const double returns[m][n], double omega, double alpha, double beta,
           double out[restrict n]) {
#pragma omp parallel
    {
        double variance[n], total[n] = {};
        for (long j = 0; j < n; ++j)
            variance[j] = omega / (1 - alpha - beta);
        for (long t = 0; t < m; ++t) {
            // A static schedule gives a thread the same series on each day.
#pragma omp for simd schedule(static) nowait
            for (long j = 0; j < n; ++j) {
                const double square = returns[t][j] * returns[t][j];
                total[j] += log(variance[j]) + square / variance[j];
                variance[j] = omega + alpha * square + beta * variance[j];
            }
        }
#pragma omp for simd schedule(static) nowait
        for (long j = 0; j < n; ++j)
            out[j] = -0.5 * total[j];
    }
}

static inline long before(long i, long n) {
    return i > 0 ? i - 1 : n - 1;
}

static inline long after(long i, long n) {
    return i < n - 1 ? i + 1 : 0;
}

static inline float laplacian(long l, long m, long n, const float x[l][m][n], long i, long j,
                              long k, long left, long right) {
    return x[before(i, l)][j][k] + x[after(i, l)][j][k] + x[i][before(j, m)][k] +
           x[i][after(j, m)][k] + x[i][j][left] + x[i][j][right] - 6 * x[i][j][k];
}

// The two ends of a row are done apart, so that the rest vectorises.
void gray_scott(long l, long m, long n, const float u[l][m][n], const float v[l][m][n], float feed,
                float kill, float next_u[restrict l][m][n], float next_v[restrict l][m][n]) {
#define REACT(k, left, right)                                                                      \
    do {                                                                                           \
        const float a = u[i][j][k], b = v[i][j][k], reacted = a * b * b;                           \
        const float around_u = laplacian(l, m, n, u, i, j, k, left, right);                        \
        const float around_v = laplacian(l, m, n, v, i, j, k, left, right);                        \
        next_u[i][j][k] = a + 0.16f * around_u - reacted + feed * (1 - a);                         \
        next_v[i][j][k] = b + 0.08f * around_v + reacted - (feed + kill) * b;                      \
    } while (false)
#pragma omp parallel for
    for (long i = 0; i < l; ++i)
        for (long j = 0; j < m; ++j) {
            REACT(0, n - 1, after(0, n));
#pragma omp simd
            for (long k = 1; k < n - 1; ++k)
                REACT(k, k - 1, k + 1);
            REACT(n - 1, before(n - 1, n), 0);
        }
#undef REACT
}

// Takes a block of rows together, one to a lane, with `y` as one more column.
void normal_equations(long n, long d, const double x[n][d], const double weights[n],
                      const double y[n], double matrix[restrict d][d], double right[restrict d]) {
    enum { block = 128 };
    double upper[d][d + 1] = {};
#pragma omp parallel for reduction(+ : upper[ : d][ : d + 1])
    for (long first = 0; first < n; first += block) {
        const long count = n - first < block ? n - first : block;
        double p[d + 1][block], weighted[block];
        for (long i = 0; i < count; ++i)
            for (long k = 0; k < d; ++k)
                p[k][i] = x[first + i][k];
        memcpy(p[d], y + first, sizeof(double[count]));
        for (long j = 0; j < d; ++j) {
            for (long i = 0; i < count; ++i)
                weighted[i] = p[j][i] * weights[first + i];
            for (long k = j; k <= d; ++k) {
                double dot = 0;
                for (long i = 0; i < count; ++i)
                    dot += weighted[i] * p[k][i];
                upper[j][k] += dot;
            }
        }
    }
    for (long j = 0; j < d; ++j) {
        for (long k = j; k < d; ++k)
            matrix[j][k] = matrix[k][j] = upper[j][k];
        right[j] = upper[j][d];
    }
}

typedef struct {
    int64_t id;
    double x, y, z;
    float radius, scale;
    int32_t triangles;
    uint32_t mesh;
    uint16_t material;
    uint8_t layers;
    bool is_active, is_visible;
} Prop;

void cull(long n, Prop props[restrict n], const double planes[restrict 6][4], uint8_t layers,
          long* triangles, long* count) {
    long drawn = 0, kept = 0;
#pragma omp parallel for reduction(+ : drawn, kept)
    for (long i = 0; i < n; ++i) {
        Prop* p = &props[i];
        // It tests every plane, since a branch on one is often mispredicted.
        double least =
            planes[0][0] * p->x + planes[0][1] * p->y + planes[0][2] * p->z + planes[0][3];
        for (int k = 1; k < 6; ++k)
            least = fmin(least, planes[k][0] * p->x + planes[k][1] * p->y + planes[k][2] * p->z +
                                    planes[k][3]);
        p->is_visible =
            p->is_active & ((p->layers & layers) != 0) & (least > -p->radius * p->scale);
        drawn += p->triangles * p->is_visible;
        kept += p->is_visible;
    }
    *triangles = drawn, *count = kept;
}
