#include "shim/contexts.h"

#include <pthread.h>

#include "shim/captures.h"
#include "shim/journal.h"
#include "shim/probes.h"
#include "shim/sampler.h"
#include "shim/shapes.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gpu gpus[MAX_GPUS];
static struct {
    _Atomic(CUcontext) handle;
    const struct gpu *_Atomic gpu;
} contexts[MAX_CONTEXTS + 1];

static const void *first_handle;
static bool has_had_several;

static void note_handle(const void *handle)
{
    first_handle = first_handle ? first_handle : handle;
    has_had_several |= handle != first_handle;
    if (has_had_several)
        hot.only_context = NO_CONTEXT;
}

void contexts_expect(const void *handle)
{
    pthread_mutex_lock(&lock);
    note_handle(handle);
    pthread_mutex_unlock(&lock);
}

const struct gpu *context_gpu(unsigned context)
{
    return contexts[context].gpu;
}

CUcontext context_handle(unsigned context)
{
    return contexts[context].handle;
}

static bool read_gpu(CUdevice device, struct gpu *gpu)
{
#define LIMIT(field, name)                                      \
    {                                                           \
        offsetof(struct gpu, field), CU_DEVICE_ATTRIBUTE_##name \
    }
    static const struct {
        size_t offset;
        CUdevice_attribute attribute;
    } limits[] = {
        LIMIT(major, COMPUTE_CAPABILITY_MAJOR),
        LIMIT(minor, COMPUTE_CAPABILITY_MINOR),
        LIMIT(sm_count, MULTIPROCESSOR_COUNT),
        LIMIT(threads_per_sm, MAX_THREADS_PER_MULTIPROCESSOR),
        LIMIT(threads_per_block, MAX_THREADS_PER_BLOCK),
        LIMIT(registers_per_sm, MAX_REGISTERS_PER_MULTIPROCESSOR),
        LIMIT(registers_per_block, MAX_REGISTERS_PER_BLOCK),
        LIMIT(shared_per_sm, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        LIMIT(shared_per_block, MAX_SHARED_MEMORY_PER_BLOCK),
        LIMIT(shared_opt_in, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        LIMIT(shared_reserved, RESERVED_SHARED_MEMORY_PER_BLOCK),
        LIMIT(max_block[0], MAX_BLOCK_DIM_X),
        LIMIT(max_block[1], MAX_BLOCK_DIM_Y),
        LIMIT(max_block[2], MAX_BLOCK_DIM_Z),
        LIMIT(max_grid[0], MAX_GRID_DIM_X),
        LIMIT(max_grid[1], MAX_GRID_DIM_Y),
        LIMIT(max_grid[2], MAX_GRID_DIM_Z),
    };
    *gpu = (struct gpu){.ordinal = device};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        int *field = (int *)((char *)gpu + limits[i].offset);
        if (!ASK(cuDeviceGetAttribute, field, limits[i].attribute, device))
            return false;
    }
    int under_mps;
    if (ASK(cuDeviceGetAttribute, &under_mps, CU_DEVICE_ATTRIBUTE_MPS_ENABLED, device) && under_mps)
        journal_note_gap(GAP_MPS);
    if (!ASK(cuDeviceGetName, gpu->name, (int)sizeof(gpu->name) - 1, device))
        gpu->name[0] = '\0';
    return gpu->sm_count > 0;
}

static bool read_gpu_of(CUcontext context, struct gpu *gpu)
{
    if (!ASK(cuCtxPushCurrent_v2, context))
        return false;
    CUdevice device;
    bool known = ASK(cuCtxGetDevice, &device);
    (void)DRIVER(cuCtxPopCurrent_v2, &context);
    return known && device >= 0 && device < MAX_GPUS && read_gpu(device, gpu);
}

/* With NULL, finds a free number. */
static unsigned number_of(CUcontext handle)
{
    unsigned number = 0;
    while (number < NO_CONTEXT && contexts[number].handle != handle)
        number++;
    return number;
}

static unsigned start_context(struct thread *thread, CUcontext handle)
{
    struct gpu gpu;
    if (!read_gpu_of(handle, &gpu))
        return NO_CONTEXT;
    pthread_mutex_lock(&lock);
    note_handle(handle);
    unsigned number = number_of(handle);
    if (number == NO_CONTEXT && (number = number_of(NULL)) != NO_CONTEXT) {
        if (!gpus[gpu.ordinal].sm_count)
            gpus[gpu.ordinal] = gpu;
        /* The event goes first, so that no other thread's use of the context can precede it. */
        struct event start = event_on((struct lane){0, number}, EVENT_CONTEXT_START);
        contexts[number].gpu = start.gpu = &gpus[gpu.ordinal];
        journal_add(thread, start);
        contexts[number].handle = handle;
        hot.only_context = has_had_several ? NO_CONTEXT : number;
    }
    pthread_mutex_unlock(&lock);
    return number;
}

static unsigned number_for(struct thread *thread, CUstream stream, CUcontext context)
{
    if ((stream && !ASK(cuStreamGetCtx, stream, &context)) || !context)
        return NO_CONTEXT;
    unsigned number = number_of(context);
    return number == NO_CONTEXT ? start_context(thread, context) : number;
}

/* Not cached, so that the stream's first use is noticed. */
unsigned context_of_new_stream(struct thread *thread, CUstream stream)
{
    struct context_entry *entry = context_entry(thread, stream);
    if (entry->handle == stream)
        *entry = (struct context_entry){0};
    return number_for(thread, stream, NULL);
}

unsigned context_look_up(struct thread *thread, CUstream stream, CUcontext context)
{
    const void *handle = stream ? (void *)stream : (void *)context;
    struct context_entry *entry = context_entry(thread, handle);
    unsigned epoch = hot.context_epoch;
    if (stream)
        sampler_note_use((uintptr_t)stream);
    unsigned number = number_for(thread, stream, context);
    if (number != NO_CONTEXT)
        *entry = (struct context_entry){handle, epoch, number};
    return number;
}

bool context_make_event(unsigned context, unsigned flags, CUevent *event)
{
    CUcontext current;
    CUevent made;
    if (!*event && ASK(cuCtxGetCurrent, &current) && current == contexts[context].handle &&
        ASK(cuEventCreate, &made, flags))
        *event = made;
    return *event;
}

void contexts_end(CUcontext context)
{
    struct thread *thread = context && number_of(context) != NO_CONTEXT ? this_thread() : NULL;
    pthread_mutex_lock(&lock);
    unsigned number = context ? number_of(context) : NO_CONTEXT;
    if (number != NO_CONTEXT && thread)
        journal_add(thread, event_on((struct lane){0, number}, EVENT_CONTEXT_END));
    if (number != NO_CONTEXT) {
        captures_end_context(number);
        sampler_forget(number);
        probes_forget(number);
    }
    contexts[number].handle = NULL;
    if (hot.only_context == number)
        hot.only_context = NO_CONTEXT;
    pthread_mutex_unlock(&lock);
    hot.context_epoch++;
    forget_shapes();
}

void contexts_end_all(void)
{
    for (unsigned number = 0; number < NO_CONTEXT; number++)
        if (contexts[number].handle)
            contexts_end(contexts[number].handle);
}

void contexts_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    memset(contexts, 0, sizeof(contexts));
    hot.only_context = NO_CONTEXT;
}
