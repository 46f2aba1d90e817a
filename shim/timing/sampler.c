#include "shim/timing/sampler.h"

#include <stdlib.h>

#include "shim/process/allowance.h"
#include "shim/track/contexts.h"
#include "shim/track/queue.h"
#include "shim/track/stream_use.h"

enum {
    POOL_SAMPLES = 128,
    /* While no sample can be taken, the question is asked again after at most this many launches.
     */
    LONGEST_REFUSAL = 256,
    LONGEST_RETRY = 16,
    LEAST_CHANCE = 8, /* one in this many */
    URGENT_SAMPLES = 2,
    FIRST_LAUNCH_ALLOWANCE = 1024,
    /* What a pair of events adds to a kernel, measured on Hopper; when idle, beside the launch
     * call. */
    EVENTS_OWN_NS = 2700,
    IDLE_EVENTS_OWN_NS = 1800,
    /* With cold code it is more: about two fifths of what the first event took to record. */
    COLD_EVENTS_OWN_NS = 5000,
    SHORTEST_KERNEL_NS = 1000,
    TYPICAL_TINY_KERNEL_NS = 1500,
    /* Recording an event takes under this, unless the driver's code for it has gone cold. */
    WARM_RECORD_NS = 4000,
    /* The cold start of a first launch does not make a kernel look as long as this. */
    COLD_START_NS = 1000000,
    /* A call that takes longer than this was interrupted, and the events timed that instead. */
    INTERRUPTED_NS = 60000,
};

enum sample_state {
    SAMPLE_TAKEN,
    SAMPLE_FILED,
    SAMPLE_DISCARDED
};

struct sample {
    _Atomic enum sample_state state;
    CUevent start, end;
    uint16_t ticket;
    uint8_t context;
    uintptr_t stream;
    uint64_t called_at, began_at, idle_ns;
    uint64_t first_record_ns, record_ns; /* what the host took to record each event */
    bool is_first, is_sound;
};

/* Whoever finds `busy` set goes on without the pool. */
struct pool {
    atomic_bool busy;
    atomic_uint taken, collected;
    struct sample samples[POOL_SAMPLES];
};

static struct sampler {
    bool enabled;
    atomic_int first_launches, urgent;
    atomic_uint tickets;
    struct pool *_Atomic pools[MAX_CONTEXTS + 1];
} sampler;

void sampler_start(const struct start *start)
{
    sampler = (struct sampler){start->setup.timing, FIRST_LAUNCH_ALLOWANCE};
}

void sampler_after_fork(void)
{
    sampler = (struct sampler){0};
}

/* A timing event blocks its connection, so there are none while streams may be sharing. */
static bool is_safe_now(unsigned context)
{
    return sampler.enabled && !hot.open_captures &&
           (!streams_are_many(context) || few_streams_are_in_use(context));
}

static bool is_urgent(void)
{
    return sampler.urgent > 0 && sampler.urgent-- > 0;
}

void sampler_hurry(void)
{
    sampler.urgent = URGENT_SAMPLES;
}

/* Random gaps, so that samples do not fall in step with the program's loops. */
bool sampler_is_due(struct thread *thread, uint16_t *countdown, atomic_uint *next_gap,
                    unsigned context)
{
    if (*countdown && !is_urgent()) {
        --*countdown;
        return false;
    }
    bool is_due = next_gap && is_safe_now(context);
    unsigned longest = is_due || !sampler.enabled ? LONGEST_SAMPLE_GAP : LONGEST_REFUSAL;
    unsigned gap = next_gap ? (unsigned)shorter(*next_gap, longest) : longest;
    if (next_gap)
        *next_gap = (unsigned)shorter(gap + gap / 4 + 1, longest);
    if (is_due)
        gap = (unsigned)shorter((uint64_t)gap * allowance_slowdown(PROBE_SAMPLES, clock_ns()),
                                longest);
    *countdown = (uint16_t)(gap > 1 ? gap / 2 + random_next(&thread->random) % (gap - 1) : 0);
    return is_due;
}

/*
 * One kernel often serves many small tensors and a few large ones, which have most of its time. So
 * a launch that is smaller than the mean leaves its turn to a later one, by lot.
 */
bool sampler_passes_over(struct thread *thread, uint16_t *countdown,
                         const struct configuration *configuration, uint64_t blocks)
{
    if (*countdown || configuration->sample_gap < LONGEST_RETRY)
        return false;
    uint64_t mean = configuration->mean_blocks;
    if (blocks >= mean || random_next(&thread->random) % mean < longer(blocks, mean / LEAST_CHANCE))
        return false;
    *countdown = (uint16_t)(random_next(&thread->random) % LONGEST_RETRY);
    return true;
}

/* Each new stream outdates the threads' caches, and some programs make one in every step. */
bool sampler_knows_stream(struct thread *thread, struct call *call, CUstream stream)
{
    return resolve_cached_stream(thread, call->per_thread, stream, &call->ref) ||
           ((uintptr_t)stream > (uintptr_t)CU_STREAM_PER_THREAD && stream_was_used(call->ref));
}

/* While the host is far ahead the pool stays full, and a long kernel must not lose each turn. */
void sampler_retry_soon(uint16_t *countdown)
{
    if (*countdown > LONGEST_RETRY)
        *countdown = LONGEST_RETRY;
}

bool sampler_wants_first(unsigned context)
{
    return is_safe_now(context) && sampler.first_launches > 0 && sampler.first_launches-- > 0;
}

/* On an idle GPU, a kernel that ends before its second event is even recorded is only known to be
 * short. */
static void report(struct thread *thread, const struct sample *sample, float elapsed_ms)
{
    bool idle = sample->idle_ns;
    uint64_t cold_ns = shorter(sample->first_record_ns * 2 / 5, COLD_EVENTS_OWN_NS);
    uint64_t own_ns = idle ? sample->idle_ns + longer(cold_ns, IDLE_EVENTS_OWN_NS) : EVENTS_OWN_NS;
    double ns = (double)elapsed_ms * 1e6 - (double)own_ns;
    bool hidden = idle && sample->record_ns > WARM_RECORD_NS && ns < (double)sample->record_ns;

    if (hidden || ns < SHORTEST_KERNEL_NS)
        ns = hidden ? TYPICAL_TINY_KERNEL_NS : SHORTEST_KERNEL_NS;
    bool is_cold = sample->is_first && ns < COLD_START_NS;
    enum sample_kind kind = is_cold ? SAMPLE_WEAK : idle ? SAMPLE_NOISY : SAMPLE_EXACT;
    queue_add(thread, (struct event){.sample = {(uint64_t)ns, kind, sample->ticket},
                                     EVENT_SAMPLE,
                                     sample->context});
}

static void pay_for(const struct sample *sample, uint64_t ns)
{
    (sample->is_first ? allowance_pay_for_first : allowance_pay)(PROBE_SAMPLES, ns);
}

/* Returns false if it has yet to end. */
static bool read_sample(struct thread *thread, const struct sample *sample)
{
    float elapsed_ms;
    uint64_t began_at = clock_ns();
    CUresult status = DRIVER(cuEventElapsedTime, &elapsed_ms, sample->start, sample->end);
    pay_for(sample, clock_ns() - began_at);
    if (status == CUDA_SUCCESS)
        report(thread, sample, elapsed_ms);
    return status != CUDA_ERROR_NOT_READY;
}

/* One that is only taken is still its own thread's. */
static void collect(struct thread *thread, struct pool *pool)
{
    for (; pool->collected != pool->taken; pool->collected++) {
        const struct sample *sample = &pool->samples[pool->collected % POOL_SAMPLES];
        enum sample_state state = sample->state;
        if (state == SAMPLE_TAKEN || (state == SAMPLE_FILED && !read_sample(thread, sample)))
            return;
    }
}

void sampler_collect(struct thread *thread, unsigned context)
{
    struct pool *pool = sampler.pools[context];
    if (!pool || pool->collected == pool->taken || atomic_exchange(&pool->busy, true))
        return;
    collect(thread, pool);
    pool->busy = false;
}

uint64_t sampler_last_ended(struct stream_ref ref)
{
    struct pool *pool = sampler.pools[ref.context];
    if (!pool || atomic_exchange(&pool->busy, true))
        return 0;
    uint64_t last = 0;
    for (unsigned back = 1; !last && back <= shorter(pool->taken, POOL_SAMPLES); back++) {
        const struct sample *sample = &pool->samples[(pool->taken - back) % POOL_SAMPLES];
        if (sample->state == SAMPLE_FILED && sample->stream == ref.stream && sample->end &&
            driver_query_event(sample->end) == CUDA_SUCCESS)
            last = (uint64_t)(pool->taken - back) + 1;
    }
    pool->busy = false;
    return last;
}

static struct pool *pool_of(unsigned context)
{
    struct pool *pool = sampler.pools[context];
    struct pool *none = NULL;
    if (!pool && (pool = calloc(1, sizeof(*pool))) &&
        !atomic_compare_exchange_strong(&sampler.pools[context], &none, pool)) {
        free(pool);
        return none;
    }
    return pool;
}

static struct sample *take(unsigned context)
{
    struct pool *pool = pool_of(context);
    if (!pool || atomic_exchange(&pool->busy, true))
        return NULL;
    struct sample *sample = &pool->samples[pool->taken % POOL_SAMPLES];
    bool ready = pool->taken - pool->collected < POOL_SAMPLES &&
                 context_make_event(context, CU_EVENT_DEFAULT, &sample->start) &&
                 context_make_event(context, CU_EVENT_DEFAULT, &sample->end);
    if (ready) {
        sample->state = SAMPLE_TAKEN;
        pool->taken++;
    }
    pool->busy = false;
    return ready ? sample : NULL;
}

struct sample *sample_begin(const struct call *call, CUstream stream, bool is_first)
{
    stream = explicit_stream(call, stream);
    if (stream_is_capturing(stream))
        return NULL;
    sampler_collect(local.thread, call->ref.context);
    uint64_t called_at = clock_ns();
    struct sample *sample = take(call->ref.context);
    if (!sample)
        return NULL;
    sample->called_at = called_at;
    sample->is_first = is_first;
    sample->stream = call->ref.stream;
    sample->context = (uint8_t)call->ref.context;
    sample->ticket = (uint16_t)(sampler.tickets++ % (TICKETS - 1) + 1);
    uint64_t asked_at = clock_ns();
    sample->is_sound = ASK(cuEventRecord, sample->start, stream);
    sample->began_at = clock_ns();
    sample->first_record_ns = sample->began_at - asked_at;
    return sample;
}

/* If the GPU has passed the first event already, it was idle, and has timed the launch call too. */
void sample_end(struct sample *sample, const struct call *call, CUstream stream)
{
    uint64_t launched_at = clock_ns();
    sample->is_sound &= ASK(cuEventRecord, sample->end, explicit_stream(call, stream));
    sample->record_ns = clock_ns() - launched_at;
    bool late = sample->record_ns > INTERRUPTED_NS;
    bool idle = sample->is_sound && driver_query_event(sample->start) == CUDA_SUCCESS;
    sample->idle_ns = idle ? launched_at - sample->began_at : 0;
    if (idle && (late || (sample->idle_ns > INTERRUPTED_NS && !sample->is_first)))
        sample->is_sound = false;
    pay_for(sample, sample->began_at - sample->called_at + clock_ns() - launched_at);
}

uint16_t sample_ticket(const struct sample *sample)
{
    return sample ? sample->ticket : 0;
}

void sample_file(struct sample *sample, bool is_wanted)
{
    sample->state = is_wanted && sample->is_sound ? SAMPLE_FILED : SAMPLE_DISCARDED;
}

void sampler_tick(struct run *run, uint64_t since)
{
    unsigned in_use[MAX_CONTEXTS];
    streams_count_used(&run->streams, since, in_use);
    set_streams_in_use(in_use);
    run->gaps[GAP_GREEN_SHARING] += count_newly_sharing_contexts();
    if (sampler.first_launches < FIRST_LAUNCH_ALLOWANCE)
        sampler.first_launches++;
}

/* The events go with their context. The pool is kept, as another thread may still be looking. */
void sampler_end_context(CUcontext handle, unsigned context)
{
    (void)handle;
    struct pool *pool = sampler.pools[context];
    if (!pool || context == NO_CONTEXT)
        return;
    pool->collected = pool->taken;
    for (size_t i = 0; i < POOL_SAMPLES; i++)
        pool->samples[i].start = pool->samples[i].end = NULL;
}
