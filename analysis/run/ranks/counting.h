/* Adds a run's events and polls to what is known of its communication. */
#pragma once

#include "analysis/run/run.h"

/* For an EVENT_COLLECTIVE, which comes before the launch of its kernel. */
void communication_add_call(struct run *run, const struct event *event, unsigned thread);
/* For the first launch after a call, captured or not. */
void communication_add_launch(struct run *run, const struct event *event, unsigned thread);
void communication_add_sample(struct run *run, const struct event *event);
/* gloo reduces in the host's memory, and then copies the result to the GPU. */
void communication_add_gloo_copy(struct run *run, uint64_t bytes);
/* Tells the account how much of each GPU's estimated time is NCCL's. */
void communication_refresh(struct run *run);
