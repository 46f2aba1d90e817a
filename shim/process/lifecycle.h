/*
 * A process's time under warplint, from its first successful CUDA call to its exit. Whatever
 * happens to the process is told to one table of parts, so that no folder need call a later one.
 */
#pragma once

#include "analysis/run/process.h"
#include "shim/driver/call.h"
#include "shim/process/settings.h"

struct start {
    struct settings settings;
    struct text complaints; /* about the settings; the log takes them over */
    struct run_setup setup;
    struct process process;
    const char *directory; /* in which the program started */
};

/* Any of these may be NULL. */
struct part {
    void (*start)(const struct start *start);
    void (*started)(void); /* after all have started, with no lock held */
    void (*count_stream)(unsigned context, int change); /* a stream came into being, or ended */
    void (*end_thread)(struct thread *thread);
    /* By a reset, a release or a destroy. The handle may be NULL, and the number NO_CONTEXT. */
    void (*end_context)(CUcontext handle, unsigned number);
    void (*unload)(void); /* of the driver */
    /* In the child, which abandons the parent's tables and starts afresh if it ever uses CUDA. */
    void (*fork)(void);
    /* Whether CUDA has run out of sight. It is asked even if there has been no start. */
    void (*look_for_unseen)(bool forked, bool *found);
    void (*exit)(int status);
};

/* intercept/parts.c has the table. */
extern const struct part parts[];
extern const size_t part_count;

#define TELL_PARTS(what, ...)                                                    \
    do {                                                                         \
        for (const struct part *part = parts; part < parts + part_count; part++) \
            if (part->what)                                                      \
                part->what(__VA_ARGS__);                                         \
    } while (0)

void session_start(void);
bool session_started(void);
/* False in the child of a vfork or a bare clone, which has its parent's session but no helper. */
bool session_is_this_process(void);
/* Whether CUDA has been started out of sight. */
bool session_misses_cuda(void);

/* At exit: a signal handler has called exit from within a watched call, which may hold any lock. */
static inline bool is_interrupted(void)
{
    return local.inside;
}
