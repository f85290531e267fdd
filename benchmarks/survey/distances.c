// The kernels of distances.k, with their extents first and their results last.
#include <float.h>
#include <math.h>
#include <string.h>

void all_distances(long m, long d, long n, const double a[m][d], const double b[n][d],
                   double out[restrict m][n]) {
    double columns[d][n];
    for (long j = 0; j < n; ++j)
        for (long k = 0; k < d; ++k)
            columns[k][j] = b[j][k];
#pragma omp parallel for
    for (long i = 0; i < m; ++i) {
        double* restrict row = out[i];
        for (long j = 0; j < n; ++j)
            row[j] = 0;
        for (long k = 0; k < d; ++k) {
            const double here = a[i][k];
            for (long j = 0; j < n; ++j)
                row[j] += (here - columns[k][j]) * (here - columns[k][j]);
        }
        for (long j = 0; j < n; ++j)
            row[j] = sqrt(row[j]);
    }
}

// Takes a block of points together, one to a lane.
void nearest_site(long m, long n, const float points[m][3], const float sites[n][3],
                  long out[restrict m]) {
    enum { block = 128 };
#pragma omp parallel for
    for (long first = 0; first < m; first += block) {
        const long count = m - first < block ? m - first : block;
        float p[3][block], least[block];
        int nearest[block] = {};
        for (long i = 0; i < count; ++i) {
            for (int k = 0; k < 3; ++k)
                p[k][i] = points[first + i][k];
            least[i] = FLT_MAX;
        }
        for (int j = 0; j < n; ++j)
            for (long i = 0; i < count; ++i) {
                const float dx = p[0][i] - sites[j][0], dy = p[1][i] - sites[j][1];
                const float dz = p[2][i] - sites[j][2], square = dx * dx + dy * dy + dz * dz;
                nearest[i] = square < least[i] ? j : nearest[i];
                least[i] = fminf(square, least[i]);
            }
        for (long i = 0; i < count; ++i)
            out[first + i] = nearest[i];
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
