/*
 * Linked into a copy of the shim, so that one process can be timed with the probes on and off. The
 * linker's --wrap sends the shim's own calls here. Calls are still counted while the probes are
 * off.
 */
#include "shim/os/compiler.h"
#include "shim/process/allowance.h"
#include "shim/process/wakeup.h"
#include "shim/timing/poller.h"
#include "shim/timing/sampler.h"
#include "shim/track/queue.h"

#define WRAPPED(name)                                      \
    __typeof__(name) real_##name __asm__("__real_" #name); \
    __typeof__(name) wrap_##name __asm__("__wrap_" #name)
WRAPPED(poller_turn);
WRAPPED(sampler_is_due);
WRAPPED(allowance_is_left);
WRAPPED(allowance_draw);
WRAPPED(allowance_slowdown);

static _Atomic uint64_t off_since, off_ns;

EXPORTED void warplint_switch_probes(bool on)
{
    uint64_t now = clock_ns();
    off_ns += off_since ? now - off_since : 0;
    off_since = on ? 0 : now;
    wake_helper();
}

/* What the report would state. */
EXPORTED uint64_t warplint_probes_ns(void)
{
    uint64_t ns = 0;
    local.inside = true;
    const struct run *run = &open_linter()->run;
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        ns += run->probe_ns[probe];
    close_linter();
    local.inside = false;
    return ns;
}

/* The allowance must not be saved up meanwhile, or the probes would spend twice their due. */
static uint64_t time_on(uint64_t now)
{
    return now - off_ns;
}

uint64_t wrap_poller_turn(void)
{
    return off_since ? UINT64_MAX : real_poller_turn();
}

bool wrap_sampler_is_due(struct thread *thread, uint16_t *countdown, atomic_uint *next_gap,
                         unsigned context)
{
    if (!off_since || !next_gap)
        return real_sampler_is_due(thread, countdown, next_gap, context);
    uint64_t gap = (uint64_t)*next_gap * real_allowance_slowdown(PROBE_SAMPLES, time_on(off_since));
    *countdown = (uint16_t)(*countdown ? *countdown - 1U : shorter(gap, LONGEST_SAMPLE_GAP));
    return false;
}

bool wrap_allowance_is_left(uint64_t now)
{
    return !off_since && real_allowance_is_left(time_on(now));
}

bool wrap_allowance_draw(uint64_t now, uint64_t random)
{
    return !off_since && real_allowance_draw(time_on(now), random);
}

/* This is what stops the markers' credit. */
unsigned wrap_allowance_slowdown(enum probe probe, uint64_t now)
{
    return off_since ? UINT16_MAX : real_allowance_slowdown(probe, time_on(now));
}
