/*
 * The account of time: what the profile adds up to from some moment on. It is a function of those
 * two alone, so the log, the report and a span all get their figures in the same way.
 */
#pragma once

#include "analysis/time/profile.h"

struct bin {
    uint64_t busy_ns, idle_ns[IDLE_CAUSE_COUNT];
};

static inline uint64_t bin_idle_ns(const struct bin *bin)
{
    uint64_t ns = 0;
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        ns += bin->idle_ns[cause];
    return ns;
}

struct gpu_account {
    uint64_t first_at, last_at; /* of its work */
    struct bin sum, bins[BINS];
    uint64_t copying_ns; /* the part of the busy time which the host spent inside copies */
    /* How much of the process's time a moment of this GPU's is. 0 if it has next to no work. */
    double weight;
    double spare; /* the share of its idle time that the GPUs beside it could do without too */
    struct tally tally;
    uint64_t kernel_ns, graph_ns;                /* for the estimates to fill in */
    uint64_t collective_ns, graph_collective_ns; /* the parts of those two that are NCCL's */
    double issue_ns;                             /* the host's, for one launch; see backlog.h */
    uint64_t backlog_ns;
};

/* What the fix of a line would give back. */
struct loss {
    uint64_t ns, polls;
};

struct line_account {
    struct tally tally;
    struct loss losses[SCALES];
    /* The judge's. */
    uint64_t shared_out; /* how much of the blocked time its findings have taken */
    uint16_t pool;       /* the line whose finding includes this one's loss, if any */
};

struct account {
    uint64_t from, kernels; /* that were launched since */
    int gpu_limit;
    struct gpu_account *gpus[MAX_GPUS]; /* by ordinal; NULL if it had no work */
    size_t line_limit;
    struct line_account **lines; /* by subject, regions too; NULL for one that was not seen */
    uint64_t lost_cells;         /* that a lack of room has kept out */
};

// NOLINTBEGIN(bugprone-macro-parentheses): `gpu` is a name that is being declared
/* For anything with `gpus`, of which some are NULL, and a `gpu_limit`. */
#define FOR_EACH_GPU(gpu, all)                                           \
    for (__typeof__(**(all)->gpus) *const *gpu##_at = (all)->gpus, *gpu; \
         gpu##_at < (all)->gpus + (all)->gpu_limit; gpu##_at++)          \
        if ((gpu = *gpu##_at))
// NOLINTEND(bugprone-macro-parentheses)

/* `from` is 0 or the profile's latest cut. No subject's number is as high as `subject_limit`. */
struct account account_of(const struct profile *profile, uint64_t from, uint64_t kernels,
                          size_t subject_limit);
void account_free(struct account *account);
/* The idle time that has a stack. One stack may come several times. */
typedef void stack_reader(void *data, unsigned stack, struct reason reason, uint64_t ns);
void account_read_stacks(const struct account *account, const struct profile *profile,
                         stack_reader *read, void *data);

/* All zero for a subject that was not seen. */
const struct line_account *account_line(const struct account *account, unsigned subject);
/* A run that is too short to poll is all unseen. */
struct totals totals_of_gpu(const struct gpu_account *gpu);
/* With several GPUs, the parts are the means of those at work. All zero if there is none. */
struct totals totals_of_run(const struct account *account);
uint64_t account_first_at(const struct account *account);

static inline struct region_time account_region(const struct account *account, size_t index)
{
    return account_line(account, FIRST_REGION + (unsigned)index)->tally.region;
}

/* A line's turns, up to some scale. Longer ones are pauses between its loops, and are left out. */
struct loop {
    struct turns turns;
    struct loss loss;
    uint64_t largest_loss_ns;   /* in one turn */
    struct turn_streak longest; /* by each of its measures */
};

/* Adds the losses and the gaps, but not the turns. */
void add_losses(struct line_account *sum, const struct line_account *line);
struct loop loop_of(const struct line_account *line, unsigned scale);

static inline struct loop whole_loop_of(const struct line_account *line)
{
    return loop_of(line, SCALES - 1);
}

/* Whether the line has come three times or more, over half of the kernels, as no warm-up does. */
bool recurs_throughout(const struct account *account, const struct line_account *line);
