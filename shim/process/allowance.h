/*
 * The time that probes may take from the host's threads: savings to start with, and a part of the
 * time that passes. Each probe pays what it really took. Polls, samples and stacks also keep to a
 * pace, so that the savings are spread over seconds and a short loop does not pay for them all.
 *
 * It has two halves, so that neither kind of probe can starve the other. Stacks and stamps only add
 * detail, and ask before they begin. The account of time cannot do without the rest, which never
 * stop, but come more seldom while their half is overdrawn.
 */
#pragma once

#include "analysis/run/run.h"

/* For stacks and stamps. `now` is from clock_ns. */
bool allowance_is_left(uint64_t now);
/*
 * The same, but by lot, with a chance that falls as the savings do. Otherwise the probes just after
 * each pause of the host would take all, and the rest of its step would never be seen.
 */
bool allowance_draw(uint64_t now, uint64_t random);
/* For the rest: by how many times to lengthen their intervals. It is 1 unless they are in debt. */
unsigned allowance_slowdown(enum probe probe, uint64_t now);

void allowance_pay(enum probe probe, uint64_t ns);
/* A first look at a kernel or a capture is outside the pace, which would lose seconds to those. */
void allowance_pay_for_first(enum probe probe, uint64_t ns);
/* Only for the report. A span asks for every place, and searches and interrupts have own limits. */
void allowance_count(enum probe probe, uint64_t ns);
/* A span is measured as closely as a new process is. */
void allowance_forgive(void);
/* Adds what the probes have taken to the run, and starts again from zero. */
void allowance_move_to(struct run *run);
void allowance_after_fork(void);
