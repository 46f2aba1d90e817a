/* Brings the state of a run up to date, an event at a time. */
#pragma once

#include "analysis/run/run.h"

/* `thread` is a small number that tells the host's threads apart. */
void run_add_event(struct run *run, const struct event *event, unsigned thread);
/*
 * `first` is a warm launch that has just been added, at `time`. Adds those of the thread's `next`
 * events that have the same stamp, and are warm launches on the same stream or the edges of matrix
 * products. Returns how many.
 */
size_t run_add_streak(struct run *run, const struct event *first, const struct event *next,
                      size_t most, uint64_t time, unsigned thread);
