#include "analysis/report/stack_rows.h"

#include "analysis/report/fields.h"
#include "analysis/run/kernels/step.h"

enum {
    FINEST_PART = 4096,
};

uint64_t id_of_stack(const struct stack *stack)
{
    uint64_t id = 0;
    for (; stack; stack = stack->key.caller)
        id = hash_mix(hash_mix(id ^ stack->key.function->key) ^ stack->key.line);
    return id >> (64 - ID_BITS);
}

static size_t count_from(const struct stack_times *times, uint64_t least_ns)
{
    size_t count = 0;
    FOR_EACH_STACK(row, times)
    count += row->total_ns >= least_ns;
    return count;
}

void stack_times_prune(struct stack_times *times, size_t most)
{
    uint64_t least_ns = times->ns / FINEST_PART + 1;
    while (count_from(times, least_ns) > most)
        least_ns *= 2;
    for (size_t i = times->count; i-- > 0;) {
        struct stack_time *row = &times->rows[i];
        if (!row->stack || row->total_ns >= least_ns)
            continue;
        if (row->stack->key.caller)
            times->rows[row->stack->key.caller->number].self_ns += row->self_ns;
        *row = (struct stack_time){0};
    }
}

struct stack_rows stack_rows_of(const struct run *run)
{
    struct stack_rows rows = {stalls_of_run(run), stack_times_of(run, NO_SUBJECT)};
    FOR_EACH_STACK(row, &rows.times)
    rows.phase_ns[row->stack->phase] += row->self_ns;
    stack_times_prune(&rows.times, MOST_STACK_ROWS);
    for (size_t i = 0; i < rows.stalls.count && rows.times.count; i++)
        for (struct stack *stack = rows.stalls.rows[i].stack; stack; stack = stack->key.caller)
            rows.times.rows[stack->number].stack = stack;
    return rows;
}
