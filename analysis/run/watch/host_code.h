/* Gives the time of a long idle gap to what the host's stacks were seen doing in it. */
#pragma once

#include "analysis/run/run.h"

/* `work->ns` is what the waits have left. A sleep is the host's code only if `sleep_is_loss`. */
void blame_stacks(struct run *run, struct gpu_watch *gpu, const struct host_work *work,
                  bool sleep_is_loss, uint64_t at);
/* Counts `part`, 0..1, of the gap beside a line's loss. */
void count_gap(struct run *run, const struct claim *claim, const struct host_work *work,
               double part);
/* Keeps the gap if it is among the longest of the run's loops. */
void note_stall(struct run *run, const struct gpu_watch *gpu, uint64_t ns, uint64_t at);
