// The kernels of images.k, with their extents first and their results last.
#include <math.h>
#include <stdint.h>

void blur(long h, long w, const uint8_t p[h][w], uint8_t out[restrict h - 2][w - 2]) {
#pragma omp parallel for
    for (long i = 0; i < h - 2; ++i) {
        const uint8_t *a = p[i], *b = p[i + 1], *c = p[i + 2];
#pragma omp simd
        for (long j = 0; j < w - 2; ++j) {
            const uint16_t left = a[j] + 2 * b[j] + c[j];
            const uint16_t middle = a[j + 1] + 2 * b[j + 1] + c[j + 1];
            const uint16_t right = a[j + 2] + 2 * b[j + 2] + c[j + 2];
            out[i][j] = (uint16_t)(left + 2 * middle + right + 8) >> 4;
        }
    }
}

void sobel(long h, long w, const uint8_t p[h][w], float out[restrict h - 2][w - 2]) {
#pragma omp parallel for
    for (long i = 0; i < h - 2; ++i) {
        const uint8_t *a = p[i], *b = p[i + 1], *c = p[i + 2];
#pragma omp simd
        for (long j = 0; j < w - 2; ++j) {
            const float gx = a[j + 2] + 2 * b[j + 2] + c[j + 2] - (a[j] + 2 * b[j] + c[j]);
            const float gy = c[j] + 2 * c[j + 1] + c[j + 2] - (a[j] + 2 * a[j + 1] + a[j + 2]);
            out[i][j] = sqrtf(gx * gx + gy * gy);
        }
    }
}

void grey(long h, long w, const uint8_t p[h * w][3], uint8_t out[restrict h * w]) {
#pragma omp parallel for simd
    for (long i = 0; i < h * w; ++i)
        out[i] = 0.299f * p[i][0] + 0.587f * p[i][1] + 0.114f * p[i][2] + 0.5f;
}

void look_up(long h, long w, const uint8_t image[h * w], const uint8_t table[256],
             uint8_t out[restrict h * w]) {
#pragma omp parallel for
    for (long i = 0; i < h * w; ++i)
        out[i] = table[image[i]];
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

static inline int clipped(int x, int low, int high) {
    const int raised = x < low ? low : x;
    return raised < high ? raised : high;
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
