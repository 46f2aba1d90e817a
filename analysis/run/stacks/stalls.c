#include "analysis/run/stacks/stalls.h"

/* A shorter pause is within what a busy machine does to any program. */
#define SHORTEST_STALL (20 * MILLISECOND)

static void file_latest(struct stalls *stalls)
{
    size_t at = stalls->count;
    while (at && stalls->rows[at - 1].ns < stalls->latest.ns)
        at--;
    if (at == KEPT_STALLS || stalls->latest.ns < SHORTEST_STALL)
        return;
    stalls->count += stalls->count < KEPT_STALLS;
    memmove(stalls->rows + at + 1, stalls->rows + at,
            (stalls->count - at - 1) * sizeof(struct stall));
    stalls->rows[at] = stalls->latest;
}

void stalls_add(struct stalls *stalls, struct stall gap)
{
    struct stall *latest = &stalls->latest;
    if (gap.kernels != latest->kernels) {
        file_latest(stalls);
        *latest = gap;
    } else if (gap.gpu == latest->gpu) {
        latest->ns += gap.ns;
        latest->stack = gap.stack_ns > latest->stack_ns ? gap.stack : latest->stack;
        latest->stack_ns = longer(gap.stack_ns, latest->stack_ns);
    }
}

struct stalls stalls_of_note(const struct stalls *stalls, uint64_t kernels, uint64_t from,
                             uint64_t least_ns)
{
    struct stalls all = *stalls;
    struct stalls noted = {0};
    if (kernels > all.latest.kernels)
        file_latest(&all);
    for (const struct stall *stall = all.rows; stall < all.rows + all.count; stall++)
        if (stall->at >= from && stall->ns > least_ns)
            noted.rows[noted.count++] = *stall;
    return noted;
}
