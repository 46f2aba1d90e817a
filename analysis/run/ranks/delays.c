#include "analysis/run/ranks/delays.h"

#include "analysis/run/stacks/evidence.h"

enum {
    NAMED_FRAMES = 12
};

struct query {
    const struct run *run;
    struct delays own, waits;
};

uint64_t id_of_delay(const struct delay *delay)
{
    const struct stack *line = delay->line;
    return hash_mix(hash_mix(line ? line->key.function->key ^ hash_mix(line->key.line) : 0) ^
                    delay->cause);
}

/* With no room for another line, the lightest gives way. */
static void add_delay(struct delays *delays, struct delay delay)
{
    struct delay *lightest = delays->rows;
    uint64_t id = id_of_delay(&delay);
    for (struct delay *row = delays->rows; row < delays->rows + delays->count; row++) {
        if (id_of_delay(row) == id) {
            row->ns += delay.ns;
            return;
        }
        lightest = row->ns < lightest->ns ? row : lightest;
    }
    if (delays->count < COUNT_OF(delays->rows))
        delays->rows[delays->count++] = delay;
    else if (delay.ns > lightest->ns)
        *lightest = delay;
}

static void add_time(void *data, unsigned number, struct reason reason, uint64_t ns)
{
    struct query *query = data;
    const struct watch *watch = &query->run->watch;
    const struct stack *stack = number < watch->stack_limit ? watch->stacks[number] : NULL;
    if (stack && reason.cause != IDLE_START_UP && reason.cause != IDLE_UNSEEN)
        add_delay(reason.cause == IDLE_COLLECTIVES ? &query->waits : &query->own,
                  (struct delay){stack->users, cause_of_stack(stack), ns});
}

static int longest_first(const void *first, const void *second)
{
    const struct delay *a = first;
    const struct delay *b = second;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

struct delays delays_of(const struct run *run)
{
    struct query query = {run};
    account_read_stacks(&run->account, &run->profile, add_time, &query);
    qsort(query.own.rows, query.own.count, sizeof(struct delay), longest_first);
    qsort(query.waits.rows, query.waits.count, sizeof(struct delay), longest_first);
    query.own.count = shorter(query.own.count, KEPT_DELAYS);
    query.own.wait = query.waits.rows[0];
    return query.own;
}

void add_stack_words(struct text *out, const struct stack *stack)
{
    const struct stack *frames[NAMED_FRAMES];
    size_t count = 0;
    for (; stack && count < NAMED_FRAMES; stack = stack->key.caller)
        frames[count++] = stack;
    text_add(out, stack ? "... > " : "");
    while (count--) {
        bool is_mark = frames[count]->key.function->is.kind == FRAME_MARK;
        text_add(out, is_mark ? "[" : "");
        add_frame_words(out, frames[count]);
        text_addf(out, "%s%s", is_mark ? "]" : "", count ? " > " : "");
    }
}
