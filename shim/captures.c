#include "shim/captures.h"

#include <pthread.h>

#include "shim/observers.h"

/* One that finds no room here is still counted, but only its proper end is noticed. */
static struct capture {
    struct lane lane; /* its stream is 0 in a free entry */
    struct thread *beginner;
} captures[256];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct capture *capture_on(uintptr_t stream)
{
    for (size_t i = 0; i < COUNT_OF(captures); i++)
        if (captures[i].lane.stream == stream)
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
    if (capture->beginner)
        capture->beginner->open_captures--;
    *capture = (struct capture){0};
    count_one_less();
}

static bool end_on(uintptr_t stream)
{
    pthread_mutex_lock(&lock);
    struct capture *capture = stream ? capture_on(stream) : NULL;
    if (capture)
        end(capture);
    pthread_mutex_unlock(&lock);
    return capture;
}

void before_capture(void)
{
    hot.open_captures++;
}

void on_capture_begin(const struct call *call, CUstream stream)
{
    if (call->status != CUDA_SUCCESS)
        count_one_less();
    struct thread *thread = recorder_of(call);
    if (!thread)
        return;
    struct lane lane = lane_of(thread, call, stream);
    pthread_mutex_lock(&lock);
    struct capture *capture = capture_on(0);
    if (capture) {
        *capture = (struct capture){lane, thread};
        thread->open_captures++;
    }
    pthread_mutex_unlock(&lock);
}

/* Other errors, such as ending from the wrong thread, may leave the capture open. */
void on_capture_end(const struct call *call, CUstream stream)
{
    if (call->status != CUDA_SUCCESS && call->status != CUDA_ERROR_STREAM_CAPTURE_INVALIDATED &&
        call->status != CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        return;
    bool is_own = explicit_stream(call, stream) == CU_STREAM_PER_THREAD;
    if (!end_on(!is_own ? (uintptr_t)stream : local.thread ? local.thread->own_stream : 0))
        count_one_less();
}

void captures_end_stream(uintptr_t stream)
{
    if (hot.open_captures)
        end_on(stream);
}

void captures_end_context(unsigned context)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < COUNT_OF(captures); i++)
        if (captures[i].lane.stream && captures[i].lane.context == context)
            end(&captures[i]);
    pthread_mutex_unlock(&lock);
}

void captures_end_thread(struct thread *thread)
{
    if (!thread->open_captures)
        return;
    end_on(thread->own_stream);
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < COUNT_OF(captures); i++)
        if (captures[i].beginner == thread)
            captures[i].beginner = NULL;
    thread->open_captures = 0;
    pthread_mutex_unlock(&lock);
}

void captures_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    memset(captures, 0, sizeof(captures));
    hot.open_captures = 0;
}
