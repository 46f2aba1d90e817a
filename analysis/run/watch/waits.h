/* What a call that holds up the host means for the account: the idle time in it, and after it. */
#pragma once

#include "analysis/run/run.h"

/* Counts an ordinary wait at its line. NULL if it has none. */
struct claim *claim_of_wait(struct run *run, const struct event *event);
/* `own` is the account of the event's context. It and `claim` may be NULL. */
void waits_add(struct run *run, struct gpu_watch *own, const struct event *event, unsigned thread,
               struct claim *claim);
/* For a call that only takes time, and waits for nothing. It stands for `weight` such calls. */
void waits_add_call(struct run *run, struct gpu_watch *gpu, struct claim *claim, uint64_t end,
                    uint64_t ns, unsigned weight);
