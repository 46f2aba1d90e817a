#include "shim/timing/questions.h"

#include "analysis/rules/failure_words.h"
#include "shim/driver/pause.h"
#include "shim/os/clock.h"
#include "shim/os/sanitizers.h"
#include "shim/timing/faults.h"
#include "shim/timing/sampler.h"
#include "shim/track/contexts.h"
#include "shim/track/stream_use.h"

/* A launch that takes longer than this is waiting for room in the queue. */
#define LONGEST_LAUNCH (40 * MICROSECOND)
/* A thread that spins gets a CPU within this time, even on a busy machine. */
#define LONGEST_TURN_LOST (200 * MILLISECOND)

void questions_list(struct questions *questions, const struct run *run, uint64_t unasked_gpus)
{
    questions->count = 0;
    for (int gpu = 0; gpu < run->watch.gpu_limit; gpu++)
        questions->gpus[gpu] =
            (struct answer){unasked_gpus >> gpu & 1 ? GPU_BEING_FED : GPU_IDLE,
                            .was_busy = run->watch.gpus[gpu] && run->watch.gpus[gpu]->is_busy};
    for (const struct stream *stream = run->streams.live; stream; stream = stream->hh.next) {
        if (stream->works == stream->works_seen_done || !run->watch.gpus[stream->device] ||
            unasked_gpus >> stream->device & 1)
            continue;
        bool may_be_busy = stream_may_be_busy(&run->streams, stream);
        questions->gpus[stream->device].streams += may_be_busy;
        if (questions->count < MOST_QUESTIONS)
            questions->list[questions->count++] =
                (struct question){stream->key,   stream->device, stream->id,
                                  stream->works, !may_be_busy,   .launches = stream->trail.count};
        else
            questions->gpus[stream->device].state = GPU_UNSEEN;
    }
}

static bool is_stuck_launching(const struct thread *thread, unsigned context)
{
    uint64_t written = thread->written;
    for (uint64_t start = clock_ns();
         thread->launching == context + 1 && thread->written == written;)
        if (clock_ns() - start >= LONGEST_LAUNCH)
            return true;
    return false;
}

/* Of the threads that are in the driver. */
static uint64_t cpu_ns_in_driver(void)
{
    uint64_t ns = 0;
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        ns += thread->launching || thread->call ? cpu_ns_of(thread->id) : 0;
    return ns;
}

/*
 * A launch that waits for room in the queue spins. One that sleeps is held by the driver itself,
 * as in a process that cuda-checkpoint has locked, and says nothing about the GPU.
 */
static bool is_held_by_driver(void)
{
    static uint64_t cpu_ns, changed_at;
    uint64_t now = clock_ns();
    uint64_t used = cpu_ns_in_driver();
    changed_at = used != cpu_ns ? now : changed_at;
    cpu_ns = used;
    return now - changed_at >= LONGEST_TURN_LOST;
}

/* A question would wait as long as a launch that is stuck, so that must answer in its place. */
static bool launch_answers(unsigned context, enum gpu_state *state)
{
    const struct thread *thread = threads_first();
    while (thread && !(thread->launching == context + 1 && is_stuck_launching(thread, context)))
        thread = thread->next;
    if (thread)
        *state = is_held_by_driver() ? GPU_UNSEEN : GPU_BUSY;
    return thread;
}

/* No other thread can name a per-thread stream, but the legacy one answers for it too. */
static enum gpu_state ask(struct question *question, bool of_samples)
{
    struct stream_ref ref = {question->key.handle, (unsigned)question->key.context};
    bool is_default = ref.stream == LEGACY_STREAM || is_per_thread_stream(ref.stream);
    CUstream stream = is_default ? CU_STREAM_LEGACY : (CUstream)ref.stream;
    CUresult status = CUDA_ERROR_UNKNOWN;
    begin_calling_out();
    helper_will_query(stream);
    if (helper_calls_begin() && !hot.open_captures && (is_default || stream_is_live(ref)) &&
        context_handle(ref.context))
        status = driver_query_stream(context_handle(ref.context), stream);
    if (of_samples && status == CUDA_ERROR_NOT_READY)
        question->last_sample = sampler_last_ended(ref);
    struct failure fault = {.status = (int)status};
    if (sticky_error_words(fault.status) && !ASK(cuGetErrorName, status, &fault.status_name))
        fault.status_name = NULL;
    helper_calls_end();
    helper_will_query(NULL);
    end_calling_out();
    if (sticky_error_words(fault.status))
        faults_add(&fault, ref.context);
    question->is_proven = status == CUDA_SUCCESS;
    if (status == CUDA_ERROR_NOT_READY)
        return GPU_BUSY;
    return status == CUDA_SUCCESS || question->was_waited_for ? GPU_IDLE : GPU_UNSEEN;
}

void questions_ask(struct questions *questions)
{
    for (struct question *one = questions->list; one < questions->list + questions->count; one++) {
        struct answer *answer = &questions->gpus[one->gpu];
        if (answer->state == GPU_BUSY)
            continue;
        enum gpu_state state;
        if (!answer->was_busy || !launch_answers((unsigned)one->key.context, &state))
            state = ask(one, false);
        one->is_done = state == GPU_IDLE;
        answer->state = one->is_done ? answer->state : state;
        answer->streams -= one->is_done && !one->was_waited_for;
    }
}

void questions_ask_each(struct questions *questions)
{
    for (struct question *one = questions->list; one < questions->list + questions->count; one++) {
        enum gpu_state state;
        if (!launch_answers((unsigned)one->key.context, &state))
            state = ask(one, true);
        one->is_done = state == GPU_IDLE;
        one->is_busy = state == GPU_BUSY && !one->was_waited_for;
    }
}

void questions_note_answers(const struct questions *questions, struct run *run)
{
    for (const struct question *one = questions->list; one < questions->list + questions->count;
         one++) {
        struct stream *stream = one->is_done ? streams_find(&run->streams, one->key) : NULL;
        if (!stream || stream->id != one->id)
            continue;
        stream->works_seen_done = one->works;
        trail_finish(&stream->trail, one->is_proven ? one->launches : 0);
    }
}
