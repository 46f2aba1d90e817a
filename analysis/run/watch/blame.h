/* Puts a GPU's time into the profile, each slice with what was seen of the reason for it. */
#pragma once

#include "analysis/run/run.h"

enum {
    /* The driver's queue holds about this many launches, so the host can lead by no more. */
    QUEUE_DEPTH = 1024
};

/* The GPU has had work at this time, so the idle time before it counts. */
void note_activity(struct run *run, struct gpu_watch *gpu, uint64_t at);
/* A poll has found the host at this stack, which may be NULL, while the GPU idled. */
void add_sample(struct watch *watch, struct gpu_watch *gpu, struct stack *stack, uint64_t ns);
void count_busy(struct run *run, struct gpu_watch *gpu, enum slice_kind kind, uint64_t ns);
/* For idle time that is no line's. */
void count_idle(struct run *run, struct gpu_watch *gpu, enum idle_cause cause, uint64_t ns);

/* `claim` may be NULL. */
enum idle_cause cause_of(const struct claim *claim);
/* It is start-up, at no line, if `claim` is NULL or its latest occurrence was not routine. */
struct reason reason_of(const struct claim *claim, enum idle_cause cause);
/* Notes what the line's latest turn has lost, so that one long pause can be told from a habit. */
void note_loss(struct run *run, struct claim *claim, uint64_t ns);
/* For idle time within one of the line's calls. `claim` may be NULL. */
void blame(struct run *run, struct gpu_watch *gpu, struct claim *claim, enum idle_cause cause,
           uint64_t ns, uint64_t polls);
/* For busy time that the line's fix would save. */
void count_saving(struct run *run, const struct gpu_watch *gpu, struct claim *claim, uint64_t ns,
                  uint64_t polls);

/* But for that line, the host would be `ns` further ahead of the GPU. */
void add_lead(const struct run *run, struct gpu_watch *gpu, struct claim *claim, uint64_t ns,
              bool drains);
/* The waits of a loop take as much as the host was blocked in them. Returns what is left of `ns`.
 */
uint64_t blame_waits(struct run *run, struct gpu_watch *gpu, uint64_t ns, uint64_t polls);
/*
 * Adds what is left after that. Waits that have come round only a few times may yet turn out to be
 * in a loop, so their parts keep both reasons, for the account to choose. Returns the rest.
 */
uint64_t count_host_time(struct run *run, struct gpu_watch *gpu, struct slice idle);
/* Small copies take their share of the work round the gap. Returns what is left of `ns`. */
uint64_t blame_copies(struct run *run, struct gpu_watch *gpu, uint64_t ns, uint64_t polls);
/* For time that the host takes to issue its launches. */
void blame_launches(struct run *run, struct gpu_watch *gpu, uint64_t at, struct slice idle);
/* For the moments between two launches: first small copies, then waits, and then the launches. */
void blame_short_gap(struct run *run, struct gpu_watch *gpu, uint64_t at, uint64_t ns,
                     uint64_t polls);
