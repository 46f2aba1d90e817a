/* The state of a run: all that its events add up to. It knows nothing of rules or findings. */
#pragma once

#include "analysis/run/busy/busy.h"
#include "analysis/run/gaps.h"
#include "analysis/run/loops/resources.h"
#include "analysis/run/probes.h"
#include "analysis/run/ranks/communication.h"
#include "analysis/run/streams/streams.h"
#include "analysis/run/streams/window.h"
#include "analysis/run/watch/watch.h"

enum sync_kind {
    SYNC_STREAM,
    SYNC_EVENT,
    SYNC_DEVICE,
    SYNC_COPY,
    SYNC_ALLOC,
    SYNC_KINDS,
};

static inline const char *sync_kind_name(int kind)
{
    static const char *const names[SYNC_KINDS] = {"stream", "event", "device", "copy", "alloc"};
    return names[kind];
}

/* What is fixed when CUDA starts. */
struct run_setup {
    int connections, copy_connections;
    bool blocking_launches;
    bool timing;
    bool under_mps;
    uint64_t host_bytes; /* of memory; 0 if that is not known */
};

/* A thread's last call, if that was an asynchronous copy to or from the host. */
struct last_copy {
    bool is_set, is_out;
    uintptr_t stream;
    uint64_t bytes, blocked_ns;
    struct site *pageable_at; /* NULL unless its host memory was pageable */
    unsigned context;         /* default streams have one handle in all of them */
};

static inline bool awaits_copy(const struct last_copy *copy, const struct event *event)
{
    return event->kind == EVENT_STREAM_SYNC && copy->is_set && copy->stream == event->wait.stream &&
           copy->context == event->context;
}

/* A thread's latest launches, all into one stream. See full_queues.h. */
struct launch_run {
    uint64_t stream;
    int gpu;
    bool is_legacy, is_blocking, is_on_other_gpu;
    uint64_t count, blocked_ns;
    uint64_t owed_ns; /* for which this stream had nothing, while the one before held the thread */
    const struct grid_group *last;
};

struct full_queues {
    uint64_t count, blocked_ns, lost_ns, longest_run;
    const struct site *site; /* of that run */
    bool starves_a_gpu;
};

struct managed_memory {
    struct site *site; /* of the largest allocation; NULL if there has been none */
    uint64_t largest_bytes;
    bool was_prefetched;
};

struct gpu_work {
    uint64_t progress;  /* its part of run_progress */
    bool was_untimable; /* a launch came among many streams */
};

struct graph;

/* Nodes catch up with their graph's replays only now and then, so no event tells of this. */
struct graph_observer {
    void (*count)(void *data, const struct grid_group *group, uint64_t runs, uint64_t time);
    void (*end)(void *data, const struct graph *graph); /* its `ns` is final */
    void *data;
};

struct run {
    struct run_setup setup;
    int late_connections; /* what CUDA_DEVICE_MAX_CONNECTIONS was changed to since; or 0 */
    uint64_t launches, captured, refused, graph_launches, graph_kernels;
    struct kernel *kernels, *last_kernel;
    struct grid_group *groups, *last_group;
    size_t kernel_count, name_count, configuration_count, group_count;
    uint64_t stamps; /* records of timing events */
    uint64_t broken_captures;
    bool has_lost_context;        /* to a fault, and has not started another since */
    const struct site *last_site; /* at which the program was seen; may be NULL */

    /* As of the last estimates_refresh. */
    double gpu_ns;                  /* estimated, in graphs too */
    uint64_t timed_launches;        /* outside graphs, that the estimate covers */
    uint64_t probe_ns[PROBE_COUNT]; /* that each took from the host's threads */
    bool gpu_is_shared;             /* with other processes, to judge by the samples */

    struct gpu_work gpus[MAX_GPUS]; /* by ordinal */
    int last_gpu;                   /* that was given a kernel */

    struct streams streams;
    struct graphs {
        struct graph *table;
        size_t nodes;
        uint64_t ended_ns[MAX_GPUS];
        uint64_t ended_whole;           /* how many of those were timed only as a whole */
        struct graph_observer observer; /* all zero if there is none */
    } graphs;
    struct watch watch;
    struct profile profile;
    struct account account; /* as of the last judgement */
    struct ticket {
        struct grid_group *group; /* or else */
        uint64_t graph;
        uint64_t launch;     /* its number among theirs; 0 if the ticket is not out */
        struct use *counter; /* may be NULL */
        uint64_t counted;    /* its number among that one's */
        unsigned context;    /* whose samples can wait while other contexts use up the numbers */
        uint32_t weight;     /* the launches that it stands for, if it is a pick; see uses.h */
        struct use *use;
    } tickets[TICKETS];
    struct busy busy;
    struct last_copy last_copies[TRACKED_THREADS];
    enum framework framework; /* the first that was seen to launch a kernel */
    struct launch_run launch_runs[TRACKED_THREADS];
    struct full_queues full_queues;
    struct recorded_event {
        uintptr_t cuda_event;
        struct stream_key key;
        uint64_t stream, launches; /* the stream's id, and the length of its trail then */
    } recorded_events[256];
    struct resources resources;
    struct managed_memory managed;
    struct window window;
    struct communication communication;
    struct sync_total {
        uint64_t count, blocked_ns;
    } syncs[SYNC_KINDS];
    uint64_t gaps[GAP_COUNT];
    /* If set, called for each launch after its connection is known. */
    void (*on_launch)(const struct event *event, const struct stream *stream);
};

/* The kernels that the host has issued so far: the clock by which a run's phases are told apart. */
static inline uint64_t run_progress(const struct run *run)
{
    return run->launches + run->graph_kernels;
}

/* The launches of kernels and of graphs, each of which takes the host one call. */
static inline uint64_t run_submissions(const struct run *run)
{
    return run->launches + run->graph_launches;
}

static inline struct point run_point(const struct run *run, uint64_t time)
{
    return (struct point){time, run_progress(run), run->configuration_count,
                          run->watch.latest ? run->watch.latest->period : 0, run_submissions(run)};
}

/* NCCL's kernels and the host's waits count as of the last judgement. */
static inline bool has_communicated(const struct run *run)
{
    const struct communication *all = &run->communication;
    return all->group_count || all->launches || all->graph_launches ||
           all->waiting.totals[TOTAL_BINS - 1];
}

/* For the caller to add to at once. */
static inline struct tally *tally_of(struct run *run, const struct claim *claim)
{
    return profile_tally(&run->profile, claim->subject);
}

static inline struct tally *tally_of_gpu(struct run *run, const struct gpu_watch *gpu)
{
    return profile_tally(&run->profile, FIRST_GPU + (unsigned)gpu->ordinal);
}

/* As of the last judgement. All zero if `claim` is NULL. */
static inline const struct line_account *account_of_claim(const struct run *run,
                                                          const struct claim *claim)
{
    return account_line(&run->account, claim ? claim->subject : NO_SUBJECT);
}

static inline struct account run_account_from(const struct run *run, uint64_t from)
{
    return account_of(&run->profile, from, run_progress(run),
                      FIRST_LINE + HASH_COUNT(run->watch.claims.table));
}
