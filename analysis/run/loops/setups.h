/* The time that goes on making things and destroying them, charged to the line that makes them. */
#pragma once

#include "analysis/run/run.h"

/* Whether the call is part of making or destroying something other than plain memory. */
bool is_setup_call(const struct event *event);
/* Takes in such a call. `gpu` is the account of its context, and may be NULL. */
void setups_add(struct run *run, struct gpu_watch *gpu, const struct event *event, unsigned thread,
                struct site *made_at);
/* The process has had this many page faults that were not for files, while it has managed memory.
 */
void setups_add_faults(struct run *run, uint64_t faults, uint64_t at);
