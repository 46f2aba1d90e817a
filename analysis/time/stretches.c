#include "analysis/time/stretches.h"

static const uint64_t longest_pause[SCALES] = {20 * MILLISECOND, 500 * MILLISECOND, 12 * SECOND,
                                               UINT64_MAX};

static void end_stretch(struct stretches *stretches, int scale)
{
    const struct stretch *ended = &stretches->current[scale];
    struct stretch *costliest = &stretches->costliest[scale];
    /* Many returns count for more than a long pause in a few. */
    if (ended->lost_ns - ended->largest_ns + ended->returns * MICROSECOND >
        costliest->lost_ns - costliest->largest_ns + costliest->returns * MICROSECOND)
        *costliest = *ended;
    stretches->current[scale] = (struct stretch){0};
}

static void extend(struct stretch *stretch, struct point now, bool is_return, uint64_t blocked_ns)
{
    if (is_return && stretch->first.at) {
        stretch->returns++;
        stretch->latest_ns = 0;
    }
    stretch->first = stretch->returns ? stretch->first : now;
    stretch->last = now;
    stretch->blocked_ns += stretch->returns ? blocked_ns : 0;
}

static void occur(struct stretches *stretches, struct point now, uint64_t blocked_ns)
{
    struct point before = stretches->current[SCALES - 1].last;
    bool has_gone_on = before.at && now.kernels != before.kernels;
    if (has_gone_on)
        stretches->is_routine = now.configurations == before.configurations;
    blocked_ns = stretches->is_routine ? blocked_ns : 0;
    stretches->blocked_ns += blocked_ns;
    for (int scale = 0; scale < SCALES; scale++) {
        if (between(before.at, now.at) > longest_pause[scale])
            end_stretch(stretches, scale);
        extend(&stretches->current[scale], now, has_gone_on && stretches->is_routine, blocked_ns);
    }
}

static void lose(struct stretches *stretches, uint64_t ns, uint64_t polls)
{
    if (!stretches->is_routine)
        return;
    stretches->lost_ns += ns;
    for (struct stretch *one = stretches->current; one < stretches->current + SCALES; one++) {
        if (!one->returns)
            continue;
        one->lost_ns += ns;
        one->polls += polls;
        one->latest_ns += ns;
        one->largest_ns = longer(one->largest_ns, one->latest_ns);
    }
}

void stretches_occur(struct stretches *stretches, struct point now, uint64_t blocked_ns)
{
    for (; stretches; stretches = stretches->recent)
        occur(stretches, now, blocked_ns);
}

void stretches_lose(struct stretches *stretches, uint64_t ns, uint64_t polls)
{
    for (; stretches; stretches = stretches->recent)
        lose(stretches, ns, polls);
}
