// Calls the kernel of fit.k from C.
#include "fit.h"

#include <stdio.h>

static void report(const double* xs, const double* ys, int64_t count) {
    const kiln_array x = kiln_vector(xs, KILN_F64, count);
    const kiln_array y = kiln_vector(ys, KILN_F64, count);
    double slope = 0;
    double offset = 0;
    kiln_array residuals = {0}; // zeroed, so the call allocates it
    kiln_call call = {0};
    if (fit_line(&x, &y, &slope, &offset, &residuals, &call) != KILN_OK) {
        puts(call.message);
        return;
    }
    const double* distances = residuals.data;
    printf("y = %.2f x + %.2f, off by %.2f at the first point\n", slope, offset, distances[0]);
    kiln_free(residuals.data);
}

int main(void) {
    const double xs[] = {1, 2, 3, 4};
    const double ys[] = {6, 5, 7, 10};
    report(xs, ys, 4);
    report(xs, ys, 1);
    return 0;
}
