#include "analysis/run/history/periods.h"

/* Periods that differ by less than this are joined by their lengths, which keeps those even. */
#define SLIGHT_DIFFERENCE 0.03

uint64_t period_ns(const struct period *period)
{
    uint64_t ns = period->busy_ns;
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        ns += period->idle_ns[cause];
    return ns;
}

/* One line of native code is many addresses, and only its file is known here. */
static bool is_same(const struct period_line *a, const struct period_line *b)
{
    return a->frame && a->cause == b->cause && a->frame->key.function == b->frame->key.function &&
           (a->frame->key.line == b->frame->key.line ||
            a->frame->key.function->is.kind == FRAME_NATIVE);
}

/* A line with no row wears the lightest down, so a heavy one is kept and none is overstated. */
static void add_line(struct period *period, struct period_line line)
{
    struct period_line *lightest = period->lines;
    for (struct period_line *row = period->lines; row < period->lines + PERIOD_LINES; row++) {
        if (is_same(row, &line)) {
            row->ns += line.ns;
            return;
        }
        lightest = row->ns < lightest->ns ? row : lightest;
    }
    if (line.ns > lightest->ns)
        *lightest = line;
    else
        lightest->ns -= line.ns;
}

static double rate_of(uint64_t amount, const struct period *period)
{
    return (double)amount / (double)(period->to - period->from);
}

static double apart(uint64_t first, uint64_t second, const struct period *pair)
{
    return __builtin_fabs(rate_of(first, pair) - rate_of(second, pair + 1));
}

/* Ward's measure of what is lost by joining the period with the next. */
static double loss_of_joining(const struct period *pair)
{
    double pace = rate_of(pair[0].kernels, pair) + rate_of(pair[1].kernels, pair + 1);
    double difference = SLIGHT_DIFFERENCE + apart(pair[0].busy_ns, pair[1].busy_ns, pair) +
                        (pace > 0 ? apart(pair[0].kernels, pair[1].kernels, pair) / pace : 0);
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        difference += apart(pair[0].idle_ns[cause], pair[1].idle_ns[cause], pair);
    for (int cause = 0; cause < HOST_CAUSE_COUNT; cause++)
        difference += apart(pair[0].host_ns[cause], pair[1].host_ns[cause], pair);
    return difference * difference / (rate_of(1, pair) + rate_of(1, pair + 1));
}

static void join_with_next(struct period *period)
{
    const struct period *next = period + 1;
    period->to = next->to;
    period->kernels += next->kernels;
    period->peak_ns += next->peak_ns;
    period->most_bytes = longer(period->most_bytes, next->most_bytes);
    period->busy_ns += next->busy_ns;
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        period->idle_ns[cause] += next->idle_ns[cause];
    for (int cause = 0; cause < HOST_CAUSE_COUNT; cause++)
        period->host_ns[cause] += next->host_ns[cause];
    for (int i = 0; i < PERIOD_LINES; i++)
        if (next->lines[i].frame)
            add_line(period, next->lines[i]);
}

static void make_room(struct periods *periods)
{
    struct period *best = periods->rows;
    double least = __builtin_inf();
    for (struct period *pair = best; pair + 1 < periods->rows + MOST_PERIODS - RECENT_PERIODS;
         pair++) {
        double loss = loss_of_joining(pair);
        best = loss < least ? pair : best;
        least = loss < least ? loss : least;
    }
    join_with_next(best);
    periods->count--;
    memmove(best + 1, best + 2,
            (size_t)(periods->rows + periods->count - best - 1) * sizeof(*best));
}

/* A new one lasts for a second, or for as many whole seconds as lie before `until`. NULL if memory
 * is short. */
static struct period *period_at(struct periods *periods, uint64_t at, uint64_t until)
{
    if (!periods->rows && !(periods->rows = calloc(MOST_PERIODS, sizeof(*periods->rows))))
        return NULL;
    while (!periods->count || periods->rows[periods->count - 1].to <= at) {
        uint64_t from = periods->count ? periods->rows[periods->count - 1].to : at;
        uint64_t seconds = between(from, at < from + SECOND ? until : at) / SECOND;
        if (periods->count == MOST_PERIODS)
            make_room(periods);
        periods->rows[periods->count++] =
            (struct period){from, from + longer(seconds, 1) * SECOND, .most_bytes = periods->bytes};
    }
    struct period *period = periods->rows + periods->count - 1;
    while (period > periods->rows && period->from > at)
        period--;
    return period;
}

/* Moves `*at` on to the end of the part that falls in the period. NULL when there is no more. */
static struct period *next_part(struct periods *periods, uint64_t *at, uint64_t end, uint64_t *ns)
{
    struct period *period = *at < end ? period_at(periods, *at, end) : NULL;
    *ns = period ? shorter(period->to, end) - *at : 0;
    *at += *ns;
    return period;
}

void periods_add_busy(struct periods *periods, uint64_t from, uint64_t ns)
{
    uint64_t end = from + ns;
    for (struct period *period; (period = next_part(periods, &from, end, &ns));)
        period->busy_ns += ns;
}

void periods_add_idle(struct periods *periods, uint64_t from, uint64_t ns, enum idle_cause cause,
                      const struct stack *stack)
{
    uint64_t end = from + ns;
    for (struct period *period; (period = next_part(periods, &from, end, &ns));) {
        period->idle_ns[cause] += ns;
        if (stack && cause == IDLE_HOST)
            period->host_ns[cause_of_stack(stack)] += ns;
        if (stack && stack->users)
            add_line(period, (struct period_line){stack->users, cause_of_stack(stack), ns});
    }
}

bool periods_add_work(struct periods *periods, uint64_t at, uint64_t kernels, uint64_t peak_ns)
{
    struct period *period = kernels && periods->count ? period_at(periods, at, at) : NULL;
    if (!period)
        return false;
    period->kernels += kernels;
    period->peak_ns += peak_ns;
    return true;
}

void periods_note_memory(struct periods *periods, uint64_t bytes)
{
    struct period *latest = periods->count ? &periods->rows[periods->count - 1] : NULL;
    periods->bytes = bytes;
    if (latest)
        latest->most_bytes = longer(latest->most_bytes, bytes);
}
