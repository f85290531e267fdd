// The kernels as a C programmer would write them, loop for loop. REAL is float or double.
// With -fopenmp and -ffast-math, GCC threads the marked loops and calls libmvec.
#include <tgmath.h>

enum { threads_from = 20000 }; // elements or pairs

void normalize(REAL* restrict out, const REAL* restrict x, long n) {
    REAL total = 0;
#pragma omp parallel for simd reduction(+ : total)
    for (long i = 0; i < n; ++i)
        total += x[i] * x[i];
    const REAL scale = sqrt(total);
#pragma omp parallel for simd
    for (long i = 0; i < n; ++i)
        out[i] = x[i] / scale;
}

void blend(REAL* restrict out, const REAL* restrict a, const REAL* restrict b, long n) {
#pragma omp parallel for simd
    for (long i = 0; i < n; ++i)
        out[i] = sin(a[i]) * 2 + cos(b[i]);
}

typedef struct {
    double x, mass;
} Pt;

static double grow_in_parallel(Pt* pts, long n) {
    double total = 0;
#pragma omp parallel for simd
    for (long i = 0; i < n; ++i)
        pts[i].mass += pts[i].mass * 1.0e-12;
#pragma omp parallel for simd reduction(+ : total)
    for (long i = 0; i < n; ++i)
        total += pts[i].mass;
    return total;
}

void grow(double* result, Pt* pts, long n, long steps) {
    double total = 0;
    for (long step = 0; step < steps; ++step) {
        if (n >= threads_from) {
            total += grow_in_parallel(pts, n);
            continue;
        }
        for (long i = 0; i < n; ++i)
            pts[i].mass += pts[i].mass * 1.0e-12;
        for (long i = 0; i < n; ++i)
            total += pts[i].mass;
    }
    *result = total;
}

typedef struct {
    REAL x, y, z, vx, vy, vz, mass;
} Body;

void advance(Body* bodies, long n, double step_size, long steps) {
    const REAL dt = step_size;
    for (long step = 0; step < steps; ++step) {
        for (long i = 0; i < n; ++i) {
            Body a = bodies[i];
            for (Body* b = bodies + i + 1; b < bodies + n; ++b) {
                const REAL dx = a.x - b->x, dy = a.y - b->y, dz = a.z - b->z;
                const REAL r2 = dx * dx + dy * dy + dz * dz;
                const REAL pull = dt / (r2 * sqrt(r2));
                a.vx -= dx * b->mass * pull;
                a.vy -= dy * b->mass * pull;
                a.vz -= dz * b->mass * pull;
                b->vx += dx * a.mass * pull;
                b->vy += dy * a.mass * pull;
                b->vz += dz * a.mass * pull;
            }
            bodies[i] = a;
        }
        for (Body* b = bodies; b < bodies + n; ++b) {
            b->x += dt * b->vx;
            b->y += dt * b->vy;
            b->z += dt * b->vz;
        }
    }
}

static inline void pull_on(REAL* columns, long n, long i, REAL dt) {
    const REAL *x = columns, *y = x + n, *z = y + n, *mass = columns + 6 * n;
    REAL ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
    for (long j = 0; j < n; ++j) {
        const REAL dx = x[i] - x[j], dy = y[i] - y[j], dz = z[i] - z[j];
        const REAL r2 = dx * dx + dy * dy + dz * dz + (REAL)1e-20; // for j == i
        const REAL pull = mass[j] / (r2 * sqrt(r2));
        ax += dx * pull;
        ay += dy * pull;
        az += dz * pull;
    }
    columns[3 * n + i] -= dt * ax;
    columns[4 * n + i] -= dt * ay;
    columns[5 * n + i] -= dt * az;
}

void advance_all_pairs(REAL* columns, long n, double step_size, long steps) {
    const REAL dt = step_size;
    for (long step = 0; step < steps; ++step) {
        if (n * n >= threads_from / 4) {
#pragma omp parallel for
            for (long i = 0; i < n; ++i)
                pull_on(columns, n, i, dt);
        } else {
            for (long i = 0; i < n; ++i)
                pull_on(columns, n, i, dt);
        }
        for (long i = 0; i < 3 * n; ++i)
            columns[i] += dt * columns[3 * n + i];
    }
}

typedef struct {
    double pos[3], vel[3], force[3], energy;
} Atom;

static const double cutoff2 = 2.5 * 2.5;
static const double shift = -0.016316891136;

static inline double nearest(double d, double box) {
    return d - box * rint(d * (1 / box));
}

void forces(Atom* atoms, long n, double box) {
    for (Atom* a = atoms; a < atoms + n; ++a)
        a->force[0] = a->force[1] = a->force[2] = a->energy = 0;
    for (Atom* a = atoms; a < atoms + n; ++a) {
        for (Atom* b = a + 1; b < atoms + n; ++b) {
            double d[3];
            for (int k = 0; k < 3; ++k)
                d[k] = nearest(a->pos[k] - b->pos[k], box);
            const double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
            if (r2 >= cutoff2)
                continue;
            const double inv2 = 1 / r2, inv6 = inv2 * inv2 * inv2;
            const double push = inv2 * inv6 * (48 * inv6 - 24);
            for (int k = 0; k < 3; ++k) {
                a->force[k] += d[k] * push;
                b->force[k] -= d[k] * push;
            }
            a->energy += 4 * inv6 * (inv6 - 1) - shift;
        }
    }
}

void forces_all_pairs(Atom* atoms, const double* x, long n, double box) {
    const double *y = x + n, *z = y + n;
#pragma omp parallel for
    for (long i = 0; i < n; ++i) {
        double fx = 0, fy = 0, fz = 0, energy = 0;
#pragma omp simd reduction(+ : fx, fy, fz, energy)
        for (long j = 0; j < n; ++j) {
            const double dx = nearest(x[i] - x[j], box), dy = nearest(y[i] - y[j], box),
                         dz = nearest(z[i] - z[j], box);
            const double r2 = dx * dx + dy * dy + dz * dz;
            const double near = r2 > 0 && r2 < cutoff2 ? 1 : 0;
            const double inv2 = near / (r2 + 1e-300), inv6 = inv2 * inv2 * inv2;
            const double push = inv2 * inv6 * (48 * inv6 - 24);
            fx += dx * push;
            fy += dy * push;
            fz += dz * push;
            energy += 4 * inv6 * (inv6 - 1) - near * shift;
        }
        atoms[i].force[0] = fx;
        atoms[i].force[1] = fy;
        atoms[i].force[2] = fz;
        atoms[i].energy = energy / 2;
    }
}
