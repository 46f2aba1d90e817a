#include "analysis/run/stacks/times.h"

struct query {
    const struct run *run;
    unsigned subject;
    struct stack_times times;
};

static void add_time(void *data, unsigned number, struct reason reason, uint64_t ns)
{
    struct query *query = data;
    struct stack_times *times = &query->times;
    const struct account *account = &query->run->account;
    bool is_wanted = query->subject ? reason.line == query->subject ||
                                          account_line(account, reason.line)->pool == query->subject
                                    : reason.cause != IDLE_START_UP;
    if (!is_wanted || number >= times->count)
        return;
    struct stack *stack = times->rows[number].stack = query->run->watch.stacks[number];
    times->rows[number].self_ns += ns;
    times->host_ns[cause_of_stack(stack)] += reason.cause == IDLE_HOST ? ns : 0;
    times->ns += ns;
}

/* Polls grow seldom and native stacks do not, so its own time would favour a late stack. */
static uint64_t stands_for_ns(const struct stack_time *row)
{
    const struct stack *stack = row->stack;
    if (!stack || !stack->polled_ns)
        return 0;
    return scaled(stack->polled_ns + stack->bare_ns, share_of(row->self_ns, stack->polled_ns));
}

/* A running thread has a native stack in a random few of its samples, which speak for the rest. */
static void spread_running(struct stack_times *times)
{
    struct stack_time *end = times->rows + times->count;
    struct stack_time *bare = NULL;
    uint64_t seen_ns = 0;
    for (struct stack_time *row = times->rows; row < end; row++) {
        bare = row->stack && is_bare(row->stack) ? row : bare;
        seen_ns += stands_for_ns(row);
    }
    for (struct stack_time *row = times->rows; bare && row < end; row++) {
        uint64_t own_ns = stands_for_ns(row);
        uint64_t part = shorter(scaled(bare->self_ns, share_of(own_ns, seen_ns)), bare->self_ns);
        seen_ns -= own_ns;
        bare->self_ns -= part;
        row->self_ns += part;
    }
}

/* A callee has a higher number than its caller, so its time is handed on in one pass. */
void stack_times_add_up(struct stack_times *times)
{
    for (size_t i = times->count; i-- > 0;) {
        struct stack_time *row = &times->rows[i];
        struct stack *caller = row->stack ? row->stack->key.caller : NULL;
        row->total_ns += row->self_ns;
        if (!caller)
            continue;
        times->rows[caller->number].stack = caller;
        times->rows[caller->number].total_ns += row->total_ns;
    }
}

struct stack_times stack_times_of(const struct run *run, unsigned subject)
{
    size_t count = run->watch.stack_limit;
    struct query query = {
        run, subject, {.rows = count ? calloc(count, sizeof(struct stack_time)) : NULL}};
    if (!query.times.rows)
        return query.times;
    query.times.count = count;
    account_read_stacks(&run->account, &run->profile, add_time, &query);
    spread_running(&query.times);
    stack_times_add_up(&query.times);
    return query.times;
}

void stack_times_leave_out(struct stack_times *times, const struct stack *line)
{
    for (struct stack_time *row = times->rows; row < times->rows + times->count; row++) {
        row->total_ns = 0;
        if (!row->stack || !is_on_line(row->stack->users, line))
            continue;
        times->ns -= row->self_ns;
        row->self_ns = 0;
    }
    stack_times_add_up(times);
}

void stack_times_free(struct stack_times *times)
{
    free(times->rows);
    *times = (struct stack_times){0};
}
