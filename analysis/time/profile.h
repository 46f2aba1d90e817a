/*
 * The profile holds all that was seen of a run's time. Each moment of a GPU, from its first work to
 * its last, is in exactly one slice. The profile only stores: account.h says what it adds up to.
 */
#pragma once

#include "analysis/time/pieces.h"
#include "analysis/time/tally.h"
#include "analysis/time/totals.h"

enum slice_kind {
    SLICE_IDLE,
    SLICE_BUSY,
    SLICE_COPYING, /* busy, while the host was inside a large copy */
    SLICE_SAVING,  /* no time of its own, but a part of the busy time that a fix would save */
};

/* A reason for idle time, and the line that it leads to, if any. */
struct reason {
    uint16_t line; /* its number as a subject */
    uint8_t cause; /* enum idle_cause */
    uint8_t scale; /* of the line's latest turn */
};

struct slice {
    uint64_t from, ns, polls;
    uint8_t kind, gpu;
    struct reason host; /* what the host was doing */
    struct reason wait; /* an earlier call, but for which the GPU would have had work */
    uint16_t stack;     /* the number of the host's, if a poll saw it; under 32,768 */

    /* While either holds, the slice is kept aside. */
    bool awaits_line; /* the call that ended its gap had no Python line, and a later one will do */
    bool is_trailing; /* its GPU has had no work since, and it counts only if there is more */
};

enum {
    /* A wait that comes back less often is part of no loop, so no advice would be to remove it. */
    RETURNS_OF_A_LOOP = 5,
    WAITING_SLICES = 256,
    OPEN_TALLIES = 32,
};

/* All zero is empty. */
struct profile {
    uint64_t origin; /* of the bins; 0 until something is in them */
    uint64_t latest; /* the last moment that it holds, under which counts are filed */
    struct gpu_extent {
        uint64_t first_at, last_at; /* of its work; 0 if it has had none */
        uint64_t sliced_until;
        uint64_t slot_ns;    /* that a poll has lately stood for */
        double others_share; /* of its busy slices, which was other processes' turns */
    } gpus[MAX_GPUS];
    int gpu_limit; /* none from this ordinal on has had work */
    /* Idle time is among the stacks a second time, so that many stacks cannot widen the bins. */
    struct pieces time, stacks, counts;

    size_t waiting_count;
    struct slice waiting[WAITING_SLICES];
    struct open_tally {
        unsigned subject;
        struct tally tally;
    } open[OPEN_TALLIES];
};

/* The GPU's first work began at this time. Call it before the GPU has any slice. */
void profile_start_gpu(struct profile *profile, int gpu, uint64_t at);
/* The slice begins where the GPU's last one ended, whatever `from` says. */
void profile_add(struct profile *profile, struct slice slice);
/* Stores the slices that have been trailing. */
void profile_settle(struct profile *profile, int gpu);
/* Gives the slices that await a line this reason. */
void profile_name(struct profile *profile, int gpu, struct reason host);
/* For the caller to add to, before its next call. */
struct tally *profile_tally(struct profile *profile, unsigned subject);
/* Keeps what comes from `at` on apart from all that it holds. Returns `at`, or a later time if need
 * be. */
uint64_t profile_cut(struct profile *profile, uint64_t at);

/* From 0 or from the latest cut, to the end. These sum up slices that are alike and in one bin. */
typedef void slice_reader(void *data, const struct slice *slice, size_t bin);
void profile_read_slices(const struct profile *profile, uint64_t from, bool by_stack,
                         slice_reader *read, void *data);
/* `tally_of` says what to add a subject's counts to, and may return NULL. */
void profile_read_tallies(const struct profile *profile, uint64_t from,
                          struct tally *(*tally_of)(void *data, unsigned subject), void *data);
