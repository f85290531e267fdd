// The kernels of records.k, with their extents first and their results last.
#include <math.h>
#include <stdint.h>

typedef struct {
    int64_t time;
    double price, bid, ask;
    uint64_t order;
    int32_t quantity;
    float fee;
    uint32_t account;
    uint16_t symbol;
    uint8_t venue;
    bool is_buy;
} Trade;

typedef struct {
    int64_t id;
    double mass;
    float x, y, z, vx, vy, vz, age;
    int32_t bounces;
    uint32_t colour;
    uint16_t cell;
    uint8_t kind;
    bool is_alive;
} Spark;

typedef struct {
    int64_t time;
    int32_t raw;
    float gain, offset;
    uint32_t sensor;
    double value, latitude, longitude;
    uint8_t status;
    bool is_valid;
} Reading;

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

void trade_totals(long n, const Trade trades[n], uint8_t venue, double* turnover, long* position,
                  double* widest, long* count) {
    double value = 0, spread = 0;
    long net = 0, kept = 0;
#pragma omp parallel for reduction(+ : value, net, kept) reduction(max : spread)
    for (long i = 0; i < n; ++i) {
        const Trade* t = &trades[i];
        // It multiplies, since a branch on it is often mispredicted.
        const int counts = t->venue != venue;
        value += (t->price * t->quantity + t->fee) * counts;
        net += (2 * t->is_buy - 1) * t->quantity * counts;
        spread = fmax(spread, (t->ask - t->bid) * counts);
        kept += counts;
    }
    *turnover = value, *position = net, *widest = spread, *count = kept;
}

void move_sparks(long n, Spark sparks[n], float dt) {
#pragma omp parallel for
    for (long i = 0; i < n; ++i) {
        Spark* s = &sparks[i];
        if (!s->is_alive)
            continue;
        s->x += s->vx * dt;
        s->y += s->vy * dt;
        s->z += s->vz * dt;
        s->age += dt;
        const bool bounces = (s->z < 0) & (s->vz < 0);
        s->vz = bounces ? -s->vz : s->vz - 9.81f * dt;
        s->bounces += bounces;
    }
}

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
