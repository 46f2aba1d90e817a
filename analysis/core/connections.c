#include "analysis/core/connections.h"

#include <stdlib.h>

int connections_parse(const char *value)
{
    /* The driver compares without sign, so -1 is the maximum. */
    unsigned count = value ? (unsigned)strtol(value, NULL, 10) : 0;
    if (count == 0)
        return DEFAULT_CONNECTIONS;
    return count > MAX_CONNECTIONS ? MAX_CONNECTIONS : (int)count;
}

void connections_start(struct connections *pool, int count, int copy_count)
{
    (void)copy_count;
    *pool = (struct connections){.count = count};
}

static int least_recently_used(const struct connections *pool)
{
    int oldest = 0;
    for (int i = 1; i < pool->count; i++)
        if (pool->last_use[i] < pool->last_use[oldest])
            oldest = i;
    return oldest;
}

int connections_use(struct connections *pool, struct seat *seat, enum stream_op op)
{
    if (op == OP_RECORD || op == OP_WAIT)
        return -1;
    if (!seat->last_use || pool->last_use[seat->channel] != seat->last_use)
        seat->channel = least_recently_used(pool);
    seat->last_use = pool->last_use[seat->channel] = ++pool->clock;
    return seat->channel;
}

void connections_release(struct connections *pool, struct seat *seat)
{
    (void)pool;
    *seat = (struct seat){0};
}
