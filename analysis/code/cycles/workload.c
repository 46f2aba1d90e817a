#include "analysis/code/cycles/workload.h"

#include <math.h>

void workload_add(struct workload *sum, const struct workload *more, double times)
{
    for (int unit = 0; unit < WORK_UNITS; unit++)
        sum->cycles[unit] += more->cycles[unit] * times;
}

/* The busiest unit sets the pace, but the others never overlap it perfectly. */
double workload_cycles(const struct workload *workload)
{
    double cycles = 0;
    for (int unit = 0; unit < WORK_UNITS; unit++)
        cycles = hypot(cycles, workload->cycles[unit]);
    return cycles;
}

double workload_saving(struct workload whole, const struct workload *needless)
{
    double before = workload_cycles(&whole);
    workload_add(&whole, needless, -1);
    double after = workload_cycles(&whole);
    return after < before ? 1 - after / before : 0;
}
