/* From polls of the streams, and the work that was given between them, to busy and idle time. */
#pragma once

#include "analysis/run/run.h"

enum gpu_state {
    GPU_IDLE,
    GPU_BUSY,
    GPU_UNSEEN,
    GPU_BEING_FED, /* it was not asked, since that would have held up the launches under way */
};

/* What the thread that feeds the GPU is doing. */
enum host_state {
    HOST_UNKNOWN,
    HOST_RUNNABLE,      /* it is running, or waiting for a processor */
    HOST_AWAITS_THREAD, /* at a lock or a condition, such as the GIL, a queue or a join */
    HOST_BLOCKED,       /* in any other system call but these: */
    HOST_IN_FILE,       /* one that waits for a disk, or writes to a pipe or the network */
};

/* It is read only while the GPU idles, or is being fed. The times are those since the last such
 * reading. */
struct host_reading {
    enum host_state state;
    uint64_t cpu_ns;     /* used by that thread and the main one */
    uint64_t others_ns;  /* used by the program's other threads */
    struct stack *stack; /* may be NULL */
};

struct poll {
    uint64_t at;
    uint64_t until; /* it stands for the time since the last poll's `until` */
    uint64_t period;
    enum gpu_state state;
    bool has_rivals;   /* several streams may have had work */
    bool is_being_fed; /* the host was in the middle of a run of launches */
    bool is_over;      /* the GPU has been given work since it was asked */
    bool will_doze;    /* the next poll may be long in coming, unless there is new work */
    struct host_reading host;
    const char *range; /* the host's NVTX range, or NULL */
};

/* Starts to watch at the GPU's first work. NULL if there is nothing to watch. */
struct gpu_watch *polls_watch(struct run *run, unsigned context, uint64_t time);

/* Some launches or copies. */
struct new_work {
    uint64_t count;
    uint64_t timed; /* how many of them have an expected time */
    uint64_t expected_ns;
};

/* `expected_ns` is how long the work is likely to take; 0 if that is not known. */
static inline struct new_work one_work(uint64_t expected_ns)
{
    return (struct new_work){1, expected_ns > 0, expected_ns};
}

static inline void polls_add_work(struct gpu_watch *gpu, struct new_work work)
{
    gpu->works += work.count;
    gpu->launches += work.count;
    gpu->timed_launches += work.timed;
    gpu->has_untimed_work |= work.timed < work.count;
    gpu->expected_ns += work.expected_ns;
    gpu->all_expected_ns += work.expected_ns;
    gpu->has_undrained_work = true;
}

static inline void polls_add_launches(struct gpu_watch *gpu, struct new_work work)
{
    gpu->drained_ns = gpu->gap.polls ? gpu->kernel_expected_ns : gpu->drained_ns;
    gpu->kernel_expected_ns += work.expected_ns;
    polls_add_work(gpu, work);
}

void polls_add_copy(struct run *run, struct gpu_watch *gpu, enum stream_op op, uint64_t bytes);
void polls_add(struct run *run, struct gpu_watch *gpu, const struct poll *poll);
/* The GPU had finished all of its kernels at this time, give or take `doubt_ns`. */
void polls_note_drain(struct gpu_watch *gpu, uint64_t at, uint64_t doubt_ns);
/* Whether the host may be in a run of launches, which is worth finding out before a poll. */
bool polls_expect_launches(const struct gpu_watch *gpu);
/* Whether the GPU has lately kept up with such runs, so that the estimates can answer for it. */
bool polls_can_do_without_asking(const struct gpu_watch *gpu);
/* Whether the open gap is one whose end needs no place. */
bool polls_see_sleep(const struct watch *watch, const struct gpu_watch *gpu);
/* How long to leave between polls, if they are to come `slowdown` times more seldom than usual. */
uint64_t polls_period(const struct watch *watch, unsigned slowdown);
/* Makes that as short as in a new process, and forgets the waits so far. */
void polls_restart(struct watch *watch);
/* For how long every GPU has been seen idle. */
uint64_t polls_idle_for(const struct watch *watch, uint64_t now);
