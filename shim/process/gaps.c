#include "shim/process/gaps.h"

static struct gaps {
    _Atomic uint64_t counts[GAP_COUNT], lost_launches;
} gaps;

void note_gap(enum gap gap)
{
    gaps.counts[gap]++;
}

void note_lost_launch(void)
{
    gaps.lost_launches++;
}

void gaps_move_to(struct run *run)
{
    for (enum gap gap = 0; gap < GAP_COUNT; gap++)
        run->gaps[gap] += gaps.counts[gap] ? atomic_exchange(&gaps.counts[gap], 0) : 0;
    uint64_t lost = atomic_exchange(&gaps.lost_launches, 0);
    run->launches += lost;
    run->gaps[GAP_UNANALYSED] += lost;
}

void gaps_after_fork(void)
{
    gaps = (struct gaps){0};
}
