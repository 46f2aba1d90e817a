#include "analysis/code/cycles/lone_loop.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* More than a loop of unknown length is taken to have, so polling a flag is never long. */
    LONG_LOOP = 256,
};

#define LEAST_SHARE 0.4

/* 0 for a loop that issues bulk copies or the like, which is one thread's job. */
static double lone_instructions(const struct flow *flow, const struct block_runs *runs, int header)
{
    double count = 0;
    for (int at = header; at < flow->blocks[header].loop_end; at++) {
        if (flow->blocks[at].one_thread)
            return 0;
        count += runs[at].alone * flow->blocks[at].cost;
    }
    return runs[header].alone == runs[header].all ? count : 0;
}

static bool is_in_next_block(const struct flow *flow, struct dim block, struct trial trial,
                             int header, int64_t *steps)
{
    struct dim grid = trial.arguments->grid;
    if (dim_volume(grid) == 1)
        return false;
    struct block_runs *runs = ZEROED(struct block_runs, flow->count);
    trial.block_index =
        (struct dim){grid.x != 1, grid.x == 1 && grid.y > 1, grid.x == 1 && grid.y == 1};
    walk_requests(flow, block, trial, (struct request_watch){.runs = runs}, steps);
    bool is_there = runs[header].alone > 0;
    free(runs);
    return is_there;
}

static double cycles_outside(const struct lone_loop *loop, const struct flow *flow,
                             const struct traffic *traffic)
{
    struct workload rest = traffic->workload;
    rest.cycles[WORK_WAITING] = 0;
    rest.cycles[WORK_ISSUE] -= loop->instructions * CYCLES_AN_INSTRUCTION;
    for (int at = loop->header; at < flow->blocks[loop->header].loop_end; at++)
        for (int i = flow->blocks[at].first; i < flow->blocks[at].end; i++)
            workload_add(&rest, &traffic->tallies[i].totals.work, -1);
    return workload_cycles(&rest);
}

/* An SM runs other blocks meanwhile, so a loop in every block costs only its share of the
 * instructions. One in a single block holds up the end of the kernel. */
static double share_of_time(const struct lone_loop *loop, const struct flow *flow,
                            const struct traffic *traffic)
{
    if (loop->is_in_every_block)
        return loop->instructions * CYCLES_AN_INSTRUCTION / traffic->workload.cycles[WORK_ISSUE];
    double rounds = fmax(1, (double)dim_volume(traffic->trial.arguments->grid) / TYPICAL_SMS);
    double lone = loop->instructions * CYCLES_A_RESULT;
    return lone / (lone + rounds * cycles_outside(loop, flow, traffic));
}

bool lone_loop_find(struct lone_loop *loop, const struct flow *flow, struct dim block,
                    const struct traffic *traffic, int64_t *steps)
{
    *loop = (struct lone_loop){0};
    for (int at = 0; at < flow->count; at++) {
        double instructions = lone_instructions(flow, traffic->runs, at);
        if (instructions > loop->instructions)
            *loop = (struct lone_loop){at, instructions};
    }
    if (loop->instructions < LONG_LOOP || dim_volume(block) == 1)
        return false;
    loop->is_in_every_block = is_in_next_block(flow, block, traffic->trial, loop->header, steps);
    loop->share = share_of_time(loop, flow, traffic);
    return loop->share >= LEAST_SHARE;
}
