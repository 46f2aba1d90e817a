#include "shim/track/captures.h"

#include "shim/callsite/sites.h"
#include "shim/driver/pause.h"
#include "shim/os/clock.h"
#include "shim/os/locks.h"
#include "shim/process/allowance.h"

/* One that finds no room here is still counted, but only its proper end is noticed. */
static struct capture {
    struct stream_ref ref; /* its stream is 0 in a free entry */
    struct thread *beginner;
    struct capture_story story;
} captures[256];

enum {
    CAPTURES_WITH_STACKS = 3
};

static atomic_uint graph_edits;
static atomic_bool is_timing, wants_stacks;

void captures_start(const struct start *start)
{
    is_timing = start->setup.timing;
}

bool captures_want_stacks(void)
{
    return wants_stacks;
}

static struct capture *capture_on(uintptr_t stream)
{
    for (size_t i = 0; i < COUNT_OF(captures); i++)
        if (captures[i].ref.stream == stream)
            return &captures[i];
    return NULL;
}

static void count_one_less(void)
{
    int open = hot.open_captures;
    while (open > 0 && !atomic_compare_exchange_weak(&hot.open_captures, &open, open - 1))
        continue;
}

static void end(struct capture *capture)
{
    if (capture->beginner) {
        uintptr_t stream = capture->ref.stream;
        atomic_compare_exchange_strong(&capture->beginner->capture.stream, &stream, 0);
        capture->beginner->open_captures--;
    }
    *capture = (struct capture){0};
    count_one_less();
}

static bool end_on(uintptr_t stream)
{
    lock_take(LOCK_CAPTURES);
    struct capture *capture = stream ? capture_on(stream) : NULL;
    if (capture)
        end(capture);
    lock_release(LOCK_CAPTURES);
    return capture;
}

void before_capture(void)
{
    hot.open_captures++;
    await_query_of(NULL);
}

static void count_repeat(struct own_capture *own)
{
    own->repeats = own->recipe.fingerprint == own->fingerprint_before ? own->repeats + 1 : 0;
    own->fingerprint_before = own->recipe.fingerprint;
}

static void begin(const struct call *call, CUstream stream, bool makes_graph)
{
    if (call->status != CUDA_SUCCESS)
        count_one_less();
    struct thread *thread = recorder_of(call);
    if (!thread)
        return;
    struct stream_ref ref = resolve_stream(thread, call, stream);
    const struct site *site = makes_graph ? site_of(call, &thread->stacks) : NULL;
    lock_take(LOCK_CAPTURES);
    struct capture *capture = capture_on(0);
    if (capture) {
        *capture = (struct capture){ref, makes_graph ? thread : NULL, {site, thread->id}};
        thread->open_captures += makes_graph;
    }
    /* A thread's own streams in several contexts all have one key. */
    bool is_distinct = !is_per_thread_stream(ref.stream) || hot.only_context != NO_CONTEXT;
    thread->capture.stream = capture && makes_graph && is_distinct ? ref.stream : 0;
    count_repeat(&thread->capture);
    thread->capture.recipe = (struct recipe){0};
    /* A program that captures each step anew has shown its stacks by then, and must stay fast. */
    wants_stacks = thread->capture.wants_stacks = is_timing &&
                                                  thread->capture.repeats < CAPTURES_WITH_STACKS &&
                                                  allowance_is_left(clock_ns());
    thread->capture.graph = NULL;
    thread->capture.graph_edits = graph_edits;
    lock_release(LOCK_CAPTURES);
}

void on_capture_begin(const struct call *call, CUstream stream)
{
    begin(call, stream, true);
}

void on_other_capture_begin(const struct call *call, CUstream stream)
{
    begin(call, stream, false);
}

/* Other errors, such as ending from the wrong thread, may leave the capture open. */
void on_capture_end(const struct call *call, CUstream stream)
{
    if (call->status != CUDA_SUCCESS && call->status != CUDA_ERROR_STREAM_CAPTURE_INVALIDATED &&
        call->status != CUDA_ERROR_STREAM_CAPTURE_UNJOINED &&
        call->status != ERROR_RECAPTURE_FAILED)
        return;
    bool is_own = explicit_stream(call, stream) == CU_STREAM_PER_THREAD;
    if (!end_on(!is_own ? (uintptr_t)stream : local.thread ? local.thread->own_stream : 0))
        count_one_less();
}

void captures_note_graph(CUgraph graph)
{
    /* A second graph since the last beginning is that of another capture. */
    if (local.thread && local.thread->capture.graph)
        local.thread->capture.recipe = (struct recipe){0};
    if (local.thread)
        local.thread->capture.graph = graph;
}

void captures_note_graph_edit(void)
{
    graph_edits++;
}

struct recipe captures_recipe_of(CUgraph graph)
{
    const struct own_capture *own = &local.thread->capture;
    bool is_sure = own->graph == graph && !own->stream && own->graph_edits == graph_edits;
    return is_sure ? own->recipe : (struct recipe){0};
}

/* The calling thread's own, or else any, since one in global mode is every thread's business. */
static struct capture *capture_at_stake(void)
{
    struct capture *found = NULL;
    for (struct capture *one = captures; one < captures + COUNT_OF(captures); one++)
        if (one->ref.stream &&
            (!found || (one->beginner == local.thread && found->beginner != local.thread)))
            found = one;
    return found;
}

bool captures_note_culprit(const struct capture_culprit *culprit, bool is_lost,
                           struct capture_story *story)
{
    lock_take(LOCK_CAPTURES);
    struct capture *capture = capture_at_stake();
    bool is_news = capture && is_lost && !capture->story.was_told;
    if (capture && culprit && !capture->story.culprit.status)
        capture->story.culprit = *culprit;
    if (is_news && story)
        *story = capture->story;
    if (is_news)
        capture->story.was_told = true;
    lock_release(LOCK_CAPTURES);
    return is_news;
}

void captures_end_stream(uintptr_t stream)
{
    if (hot.open_captures)
        end_on(stream);
}

void captures_end_context(CUcontext handle, unsigned context)
{
    (void)handle;
    if (context == NO_CONTEXT)
        return;
    lock_take(LOCK_CAPTURES);
    for (size_t i = 0; i < COUNT_OF(captures); i++)
        if (captures[i].ref.stream && captures[i].ref.context == context)
            end(&captures[i]);
    lock_release(LOCK_CAPTURES);
}

void captures_end_thread(struct thread *thread)
{
    if (!thread->open_captures)
        return;
    end_on(thread->own_stream);
    lock_take(LOCK_CAPTURES);
    for (size_t i = 0; i < COUNT_OF(captures); i++)
        if (captures[i].beginner == thread)
            captures[i].beginner = NULL;
    thread->open_captures = 0;
    thread->capture.stream = 0;
    lock_release(LOCK_CAPTURES);
}

void captures_after_fork(void)
{
    memset(captures, 0, sizeof(captures));
    hot.open_captures = 0;
}
