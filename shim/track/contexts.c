#include "shim/track/contexts.h"

#include "shim/driver/pause.h"
#include "shim/os/locks.h"
#include "shim/process/gaps.h"
#include "shim/track/queue.h"
#include "shim/track/stream_use.h"

enum {
    MAX_GPU_PARTS = 256
};

/* Each GPU by its ordinal, and then the parts of GPUs that contexts have had. */
static struct gpu gpus[MAX_GPUS + MAX_GPU_PARTS];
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
    lock_take(LOCK_CONTEXTS);
    note_handle(handle);
    lock_release(LOCK_CONTEXTS);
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
    (void)ASK(cuDeviceGetAttribute, &gpu->clock_khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, device);
    (void)ASK(cuDeviceGetAttribute, &gpu->memory_clock_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
              device);
    (void)ASK(cuDeviceGetAttribute, &gpu->memory_bus_bits,
              CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, device);
    int under_mps;
    if (ASK(cuDeviceGetAttribute, &under_mps, CU_DEVICE_ATTRIBUTE_MPS_ENABLED, device) && under_mps)
        note_gap(GAP_MPS);
    if (!ASK(cuDeviceTotalMem_v2, &gpu->memory_bytes, device))
        gpu->memory_bytes = 0;
    if (!ASK(cuDeviceGetName, gpu->name, (int)sizeof(gpu->name) - 1, device))
        gpu->name[0] = '\0';
    return gpu->sm_count > 0;
}

bool ask_device_of(CUcontext context, CUdevice *device)
{
    if (!ASK(cuCtxPushCurrent_v2, context))
        return false;
    bool known = ASK(cuCtxGetDevice, device);
    (void)DRIVER(cuCtxPopCurrent_v2, &context);
    return known && *device >= 0 && *device < MAX_GPUS;
}

/* 0 if the driver does not say. */
static int sms_of(CUcontext context)
{
    CUdevResource resource = {0};
    return ASK(cuCtxGetDevResource, context, &resource, CU_DEV_RESOURCE_TYPE_SM)
               ? (int)resource.sm.smCount
               : 0;
}

/* NULL if there is no room for another. */
static const struct gpu *keep_part(const struct gpu *whole, int sms)
{
    for (struct gpu *part = gpus + MAX_GPUS; part < gpus + COUNT_OF(gpus); part++) {
        if (!part->sm_count) {
            *part = *whole;
            part->sm_count = sms;
        }
        if (part->ordinal == whole->ordinal && part->sm_count == sms)
            return part;
    }
    return NULL;
}

/* A green context is judged as a smaller GPU, which has only its SMs. */
static const struct gpu *keep_gpu(const struct gpu *gpu, int sms)
{
    struct gpu *whole = &gpus[gpu->ordinal];
    if (!whole->sm_count)
        *whole = *gpu;
    const struct gpu *kept = sms >= whole->sm_count ? whole : sms ? keep_part(whole, sms) : NULL;
    if (!kept && has_had_green_context(gpu->ordinal))
        note_gap(GAP_GREEN_CONTEXT);
    return kept ? kept : whole;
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
    CUdevice device;
    if (!ask_device_of(handle, &device) || !read_gpu(device, &gpu))
        return NO_CONTEXT;
    int sms = sms_of(handle);
    pause_helper_at_exit();
    lock_take(LOCK_CONTEXTS);
    note_handle(handle);
    unsigned number = number_of(handle);
    if (number == NO_CONTEXT && (number = number_of(NULL)) != NO_CONTEXT) {
        const struct gpu *kept = keep_gpu(&gpu, sms);
        contexts[number].gpu = kept;
        stream_use_start_context(number, gpu.ordinal);
        /* The event goes first, so that no other thread's use of the context can precede it. */
        queue_add(thread, (struct event){.gpu = kept, EVENT_CONTEXT_START, (uint8_t)number});
        contexts[number].handle = handle;
        hot.only_context = has_had_several ? NO_CONTEXT : number;
    }
    lock_release(LOCK_CONTEXTS);
    return number;
}

static unsigned number_for(struct thread *thread, CUstream stream, CUcontext context)
{
    if ((stream && !ASK(cuStreamGetCtx, stream, &context)) || !context)
        return NO_CONTEXT;
    unsigned number = number_of(context);
    return number == NO_CONTEXT ? start_context(thread, context) : number;
}

/* Among many streams it is not cached, so that its first use is noticed. */
unsigned context_of_new_stream(struct thread *thread, CUstream stream, bool blocking)
{
    unsigned epoch = hot.context_epoch;
    unsigned number = number_for(thread, stream, NULL);
    note_stream_made((struct stream_ref){(uintptr_t)stream, number}, blocking);
    struct context_entry *entry = context_entry(thread, stream);
    if (number != NO_CONTEXT && !streams_are_many(number))
        *entry = (struct context_entry){stream, epoch, number};
    else if (entry->handle == stream)
        *entry = (struct context_entry){0};
    return number;
}

unsigned context_look_up(struct thread *thread, CUstream stream, CUcontext context)
{
    const void *handle = stream ? (void *)stream : (void *)context;
    struct context_entry *entry = context_entry(thread, handle);
    unsigned epoch = hot.context_epoch;
    unsigned number = number_for(thread, stream, context);
    if (number == NO_CONTEXT)
        return number;
    if (stream)
        note_stream_use((struct stream_ref){(uintptr_t)stream, number});
    *entry = (struct context_entry){handle, epoch, number};
    return number;
}

struct stream_ref use_own_stream(struct thread *thread)
{
    static atomic_uintptr_t own_streams;
    if (!thread->own_stream)
        thread->own_stream = per_thread_stream(++own_streams);
    struct stream_ref ref = {thread->own_stream, current_context(thread)};
    note_stream_use(ref);
    return ref;
}

void close_own_stream(struct thread *thread)
{
    if (!thread->own_stream)
        return;
    queue_add(thread,
              (struct event){.stream = {thread->own_stream}, EVENT_STREAM_DESTROY, NO_CONTEXT});
    note_stream_end(thread->own_stream);
    thread->own_stream = 0;
}

/* An event belongs to the current context, which need not be that of a green stream. */
static bool make_event_in(CUcontext context, unsigned flags, CUevent *event)
{
    CUcontext current;
    if (!context || !ASK(cuCtxGetCurrent, &current))
        return false;
    if (current == context)
        return ASK(cuEventCreate, event, flags);
    if (!ASK(cuCtxPushCurrent_v2, context))
        return false;
    bool made = ASK(cuEventCreate, event, flags);
    (void)DRIVER(cuCtxPopCurrent_v2, &context);
    return made;
}

bool context_make_event(unsigned context, unsigned flags, CUevent *event)
{
    CUevent made;
    if (!*event && make_event_in(contexts[context].handle, flags, &made))
        *event = made;
    return *event;
}

void contexts_end(CUcontext context)
{
    struct thread *thread = context && number_of(context) != NO_CONTEXT ? this_thread() : NULL;
    lock_take(LOCK_CONTEXTS);
    unsigned number = context ? number_of(context) : NO_CONTEXT;
    if (number != NO_CONTEXT && thread)
        queue_add(thread, (struct event){.kind = EVENT_CONTEXT_END, (uint8_t)number});
    contexts[number].handle = NULL;
    if (hot.only_context == number)
        hot.only_context = NO_CONTEXT;
    hot.context_epoch++;
    /* Under the lock, so that the number is not given out again meanwhile. */
    TELL_PARTS(end_context, context, number);
    lock_release(LOCK_CONTEXTS);
}

void contexts_end_all(void)
{
    for (unsigned number = 0; number < NO_CONTEXT; number++)
        if (contexts[number].handle)
            contexts_end(contexts[number].handle);
}

void contexts_after_fork(void)
{
    memset(contexts, 0, sizeof(contexts));
    hot.only_context = NO_CONTEXT;
}
