#include "shim/track/threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/process/gaps.h"
#include "shim/process/lifecycle.h"

static struct thread *_Atomic first;
static atomic_uint count;
static atomic_int spare; /* so that a thread without a record need not search at every call */

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static bool has_key;

struct thread *threads_first(void)
{
    return first;
}

enum {
    THREAD_NAME_BYTES = 16
};

static void on_thread_exit(void *record)
{
    struct thread *thread = record;
    local.inside = true;
    local.driver_call.mark = NULL;
    TELL_PARTS(end_thread, thread);
    free(thread->stacks);
    thread->stacks = NULL;
    free(thread->configurations.entries);
    thread->configurations = (struct configuration_cache){0};
    local.thread = NULL;
    thread->launching = 0;
    thread->call = NULL;
    thread->is_in_nccl = false;
    thread->is_in_mpi = false;
    thread->last_site = NULL;
    thread->taken = false;
    spare++;
    /* Also if it was cancelled within a call: later destructors may still use CUDA. */
    local.inside = false;
}

static void make_key(void)
{
    has_key = pthread_key_create(&key, on_thread_exit) == 0;
}

static struct thread *reuse_record(void)
{
    struct thread *thread = spare > 0 ? first : NULL;
    while (thread && (thread->taken || atomic_exchange(&thread->taken, true)))
        thread = thread->next;
    if (thread)
        spare--;
    return thread;
}

/* The ring is left as it is, so that a thread which makes few calls touches few pages. */
static struct thread *new_record(void)
{
    unsigned number = count < MAX_THREADS ? count++ : MAX_THREADS;
    struct thread *thread =
        number < MAX_THREADS ? aligned_alloc(CACHE_LINE, sizeof(*thread)) : NULL;
    if (!thread)
        return NULL;
    memset(thread, 0, offsetof(struct thread, ring));
    thread->number = number;
    thread->ring_mask = (number < EARLY_THREADS ? RING_EVENTS : FIRST_RING_EVENTS) - 1;
    thread->half_mask = thread->ring_mask / 2;
    thread->taken = true;
    thread->next = first;
    while (!atomic_compare_exchange_weak(&first, &thread->next, thread))
        continue;
    return thread;
}

struct thread *thread_enrol(void)
{
    session_start();
    pthread_once(&key_once, make_key);
    struct thread *thread = reuse_record();
    local.thread = thread ? thread : new_record();
    if (!local.thread) {
        note_gap(GAP_LOST_EVENTS);
        return NULL;
    }
    local.thread->id = (int)syscall(SYS_gettid);
    char name[THREAD_NAME_BYTES] = "";
    prctl(PR_GET_NAME, name);
    local.thread->is_gloos = starts_with(name, "pt_gloo");
    local.thread->is_autograds = starts_with(name, "pt_autograd");
    if (has_key)
        pthread_setspecific(key, local.thread);
    return local.thread;
}

void threads_after_fork(void)
{
    first = NULL;
    count = 0;
    spare = 0;
    local.thread = NULL;
    if (has_key)
        pthread_setspecific(key, NULL);
}
