/* Which stream captures are open. A program may also abandon one, with its stream or its context.
 */
#pragma once

#include "shim/process/lifecycle.h"
#include "shim/track/contexts.h"

struct capture_story {
    const struct site *site; /* where it began; may be NULL */
    int thread;
    struct capture_culprit {
        int status; /* 0 if no call is known to have broken it */
        int thread;
        const struct site *site;
    } culprit;
    bool was_told;
};

/* Keeps a capture's first culprit. Returns true, with its story, the first time that it `is_lost`.
 * `culprit` and `story` may be NULL. */
bool captures_note_culprit(const struct capture_culprit *culprit, bool is_lost,
                           struct capture_story *story);
void captures_start(const struct start *start);
/* Whether the launches of the latest capture are to have their stacks, on any thread. */
bool captures_want_stacks(void);
void before_capture(void);
void on_capture_begin(const struct call *call, CUstream stream);
void on_capture_end(const struct call *call, CUstream stream);
/* The same for a capture that makes no graph, so that no launch can be said to escape it. */
void on_other_capture_begin(const struct call *call, CUstream stream);

/* The graph is the one that the calling thread's capture has just made. */
void captures_note_graph(CUgraph graph);
/* A graph that is not an executable one may have changed, or a handle may stand for a new one. */
void captures_note_graph_edit(void);
/* The launches from which the calling thread has captured this graph; all 0 if that is not sure. */
struct recipe captures_recipe_of(CUgraph graph);

void captures_end_stream(uintptr_t stream);
void captures_end_context(CUcontext handle, unsigned context);
/* Its captures stay open, since in relaxed mode another thread may end them. */
void captures_end_thread(struct thread *thread);
void captures_after_fork(void);

static inline void recipe_add(struct recipe *recipe, const struct event *launch)
{
    recipe->fingerprint =
        hash_mix(hash_mix(recipe->fingerprint + (uintptr_t)launch->launch.configuration) +
                 launch->launch.grid);
    recipe->launches++;
}

/* Asking costs most of a launch's budget, so it is done only while some capture is open. */
static inline bool is_captured(const struct call *call, CUstream stream)
{
    return hot.open_captures > 0 && stream_is_capturing(explicit_stream(call, stream));
}
