/*
 * The time that probes may take from the host's threads: a sum to start with, and then a share of
 * the time that passes. A probe asks before it begins, and pays what it really took.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `now` is from clock_ns. */
bool allowance_is_left(uint64_t now);
/*
 * The same, but by lot, with a chance that falls as the savings do. Otherwise the probes just after
 * each pause of the host would take all, and the rest of its step would never be seen.
 */
bool allowance_draw(uint64_t now, uint64_t random);
void allowance_pay(uint64_t ns);
