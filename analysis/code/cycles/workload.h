/* A rough model of a block's time, which says what share of it a fix would save. */
#pragma once

/* The parts of an SM that work side by side. */
enum unit_of_work {
    WORK_ISSUE,
    WORK_CACHE,  /* the first-level cache and shared memory */
    WORK_MEMORY, /* all that lies beyond */
    WORK_DOUBLES,
    WORK_WAITING, /* of each warp for its own results, which other warps and blocks may hide */
    WORK_UNITS,
};

/* An H100's figures. A cached line or a wavefront takes one cycle. */
#define CYCLES_AN_INSTRUCTION 0.25
#define CYCLES_A_SECTOR 2.4
#define CYCLES_A_RESULT 6
#define TYPICAL_SMS 132

struct workload {
    double cycles[WORK_UNITS];
};

void workload_add(struct workload *sum, const struct workload *more, double times);
double workload_cycles(const struct workload *workload);
/* The share of the time that would go with `needless`, 0..1. */
double workload_saving(struct workload whole, const struct workload *needless);
