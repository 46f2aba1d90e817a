/*
 * A running process with no threads and no real time. The shim's own code decides what is judged,
 * logged and saved; the test supplies the events and moves the clock.
 */
#pragma once

#include "analysis/run/watch/polls.h"
#include "tests/support/harness.h"

/* Zero stands for the ordinary: 8,448 blocks of 256 threads of "k", untimed, on stream 8. */
struct live_launch {
    const char *kernel;
    uint32_t grid, block, rows, shared;
    int registers, local_bytes;
    double us; /* it keeps the GPU busy for this long, and is sampled */
    uintptr_t stream;
    const struct image *image;
    double runs_until_ms; /* if not 0 it is part of a window, and ends this long from now */
    bool captured, is_unsampled;
    int gpu;
    int line; /* if not 0, its place is known */
    const char *python_file;
    const char *library, *caller; /* the file that launches it, and the one that called that */
    const char *stack;            /* as for live_pass_at; "@aten::mm" is an operator */
    struct shape shape;           /* of the product that it computes, if that has a batch */
    bool continues_product; /* it is a further kernel of the call before, which was `is_followed` */
    bool is_followed;
};

/* Zero stands for 4 bytes, on stream 8, from native code at line 1. */
struct live_wait {
    enum event_kind kind;
    enum stream_op copy; /* if not 0, the call first puts this on the stream */
    int line, package_depth;
    const char *python_file, *library;
    double us; /* it blocks until the GPU is idle, and then this long */
    uint64_t bytes;
    uintptr_t stream;
    unsigned thread;
    int gpu;
    const char *call, *entry, *caller;
    bool is_pinned;
    /* For EVENT_ALLOCATION and the kinds after it, of which only a free of memory waits. */
    enum resource resource;
    uintptr_t handle;
    uint32_t kib;
};

/* `variables` are settings, as "WARPLINT_LEVEL=note"; it may be NULL. */
void live_start(const char *const *variables);
void live_create_stream(uintptr_t stream, bool blocking, int priority);
void live_launch(struct live_launch launch);
void live_wait(struct live_wait wait);
/* A copy or a memset that does not block. Its place is seen only if the poller has asked for it. */
void live_copy(struct live_wait copy);
/* Any other work, on stream 8 unless it says. */
void live_add_work(struct work_event work);
struct gpu *live_gpu(int ordinal);
void live_memory(struct memory_event memory);
/* The host takes this many faults on managed memory, in its own code, for 100 us each. */
void live_fault(int faults);
void live_counters(struct counters counters);
/* The driver refuses the launch, and the host waits for the log. */
void live_refuse(struct live_launch launch);
void live_end_window(void);
/* Moves the clock, with polls and a turn of the helper thread every few milliseconds. */
void live_pass(double ms);
/* The same, while the host runs its own code instead of sleeping. */
void live_work(double ms);
/* The same, while the system says this of the host at each poll. Polls come every millisecond. */
void live_pass_as(double ms, struct host_reading host);
/*
 * The same, with the host at a stack: frames as "file:function:line", the outermost first, with a
 * space between two. "#N" is the mark of activity N. A path with a slash is a
 * library's, and one with ".so" is native.
 */
void live_pass_at(double ms, const char *frames, ...) __attribute__((format(printf, 2, 3)));
/* The clock moves, but neither the host nor the helper runs. */
void live_stop(double ms);
/* For a run of days: polls come that many times less often, and the helper's turns its square. */
void live_coarsen(unsigned factor);
/* The reports are in its reports/. */
const char *live_folder(void);
void live_exit(void);
/* From now on, saving the report takes this long. */
void live_set_saving_ms(int ms);
int live_saves(void);

/* Runs the statement that follows every `period_ms`, for `ms` in all. */
#define EVERY(period_ms, ms) \
    for (int turn = 0; turn * (period_ms) < (ms); turn++, live_pass(period_ms))
#define TIMES(count) for (int turn = 0; turn < (count); turn++)
#define LAUNCH_OF(...) live_launch((struct live_launch){__VA_ARGS__})
#define WAIT_OF(...) live_wait((struct live_wait){__VA_ARGS__})

#define MAKE(kind, ...) WAIT_OF(EVENT_ALLOCATION, .resource = RESOURCE_##kind, __VA_ARGS__)
#define DESTROY(kind, ...) WAIT_OF(EVENT_FREE, .resource = RESOURCE_##kind, __VA_ARGS__)

/* The shim holds the lock that the host's threads may need. */
extern bool live_is_locked;
/* The polls that had to ask the driver. */
extern int live_questions;
/* The host's NVTX range, or NULL. */
extern const char *live_range;
/* All that has been logged so far. */
const char *live_log(void);
/* The report as it was last saved. */
json_t *live_report(void);
/* These read that. The first of a rule's findings is NULL, "none" or 0 if there is none. */
json_t *live_finding(const char *rule);
const char *live_severity(const char *rule);
double live_gain_ms(const char *rule);
double live_ms(const char *path);
double live_part_ms(const char *list, const char *name);
#define assert_live(rule, severity) \
    cr_assert_str_eq(live_severity(rule), severity, "%s", live_log())
/* Polls sample the time, so a figure is right within a tenth. */
#define assert_about(value, expected)                                                       \
    cr_assert_float_eq(value, expected, (expected)*0.1, "%g, not %g:\n%s", (double)(value), \
                       (double)(expected), live_log())
#define assert_logged(part, times) \
    cr_assert_eq(occurrences(live_log(), part), times, "\"%s\" in:\n%s", part, live_log())
