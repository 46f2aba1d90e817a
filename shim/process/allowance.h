/*
 * The time that probes may take from the host's threads: a sum to start with, and then a share of
 * the time that passes. A probe asks before it begins, and pays what it really took.
 */
#pragma once

#include "analysis/run/run.h"

/* `now` is from clock_ns. */
bool allowance_is_left(uint64_t now);
/*
 * The same, but by lot, with a chance that falls as the savings do. Otherwise the probes just after
 * each pause of the host would take all, and the rest of its step would never be seen.
 */
bool allowance_draw(uint64_t now, uint64_t random);
void allowance_pay(enum probe probe, uint64_t ns);
/* For a probe that keeps a pace of its own, and so is only counted. */
void allowance_count(enum probe probe, uint64_t ns);
/* Adds what the probes have taken to the run, and starts again from zero. */
void allowance_move_to(struct run *run);
void allowance_after_fork(void);
