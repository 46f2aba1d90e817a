#include "analysis/run/ranks/series.h"

#define NARROWEST_BIN (50 * MILLISECOND)

/* By chance and not by stride, so that the choice cannot fall in step with a loop. */
static bool is_kept(uint64_t number, unsigned level)
{
    return hash_mix(hash_mix(number)) % (UINT64_C(1) << level) == 0;
}

static void thin_out(struct work_samples *samples)
{
    size_t kept = 0;
    samples->level++;
    for (size_t i = 0; i < samples->count; i++) {
        samples->numbers[kept] = samples->numbers[i];
        samples->blocks[kept] = samples->blocks[i];
        kept += is_kept(samples->numbers[i], samples->level);
    }
    samples->count = kept;
}

void work_samples_add(struct work_samples *samples, uint64_t number, uint64_t blocks)
{
    while (samples->count == WORK_SAMPLES && is_kept(number, samples->level))
        thin_out(samples);
    if (!is_kept(number, samples->level))
        return;
    samples->numbers[samples->count] = number;
    samples->blocks[samples->count++] = blocks;
}

void pauses_add(struct pauses *pauses, uint64_t collectives, uint64_t ns, struct stack *stack)
{
    size_t kept = shorter(pauses->count, KEPT_PAUSES);
    pauses->ns += ns;
    pauses->stack = stack;
    if (kept && pauses->after[kept - 1] == collectives)
        return;
    if (kept == KEPT_PAUSES)
        memmove(pauses->after, pauses->after + 1, --kept * sizeof(*pauses->after));
    pauses->after[kept] = collectives;
    pauses->count++;
}

static void widen(struct growing_total *total)
{
    for (size_t i = 0; i < TOTAL_BINS; i++)
        total->totals[i] = total->totals[shorter(2 * i + 1, TOTAL_BINS - 1)];
    total->width_ns *= 2;
}

/* The total is noted only now and then, and is taken to have grown evenly in between. */
void growing_total_note(struct growing_total *total, uint64_t at_ns, uint64_t value_ns)
{
    total->width_ns = longer(total->width_ns, NARROWEST_BIN);
    at_ns = longer(at_ns, total->now_ns);
    while (at_ns / total->width_ns >= TOTAL_BINS)
        widen(total);
    uint64_t before_ns = shorter(total->totals[TOTAL_BINS - 1], value_ns);
    for (size_t i = total->now_ns / total->width_ns; i < TOTAL_BINS; i++) {
        uint64_t end_ns = (i + 1) * total->width_ns;
        double part = end_ns < at_ns ? share_of(end_ns - total->now_ns, at_ns - total->now_ns) : 1;
        total->totals[i] = before_ns + scaled(value_ns - before_ns, part);
    }
    total->now_ns = at_ns;
}

static uint64_t total_at(const struct growing_total *total, uint64_t at_ns)
{
    size_t bin = at_ns / total->width_ns;
    uint64_t from_ns = bin * total->width_ns;
    uint64_t before_ns = bin ? total->totals[bin - 1] : 0;
    double part = share_of(at_ns - from_ns, shorter(total->width_ns, total->now_ns - from_ns));
    return before_ns + scaled(between(before_ns, total->totals[bin]), part);
}

void growing_total_shares(const struct growing_total *total, uint64_t percents[TOTAL_COLUMNS])
{
    uint64_t column_ns = total->now_ns / TOTAL_COLUMNS;
    for (size_t i = 0; i < TOTAL_COLUMNS; i++)
        percents[i] = !column_ns
                          ? 0
                          : scaled(100, share_of(between(total_at(total, i * column_ns),
                                                         total_at(total, (i + 1) * column_ns)),
                                                 column_ns));
}
