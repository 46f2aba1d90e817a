/* Which context a stream belongs to, and that context's GPU. Contexts are known by a small number.
 */
#pragma once

#include "shim/driver/driver.h"
#include "shim/track/threads.h"

/* Pass a live stream, or else a live context. */
unsigned context_look_up(struct thread *thread, CUstream stream, CUcontext context);
unsigned context_of_new_stream(struct thread *thread, CUstream stream, bool blocking);
bool ask_device_of(CUcontext context, CUdevice *device);
/* Creates *event unless it exists. */
bool context_make_event(unsigned context, unsigned flags, CUevent *event);
const struct gpu *context_gpu(unsigned context);
CUcontext context_handle(unsigned context);
/*
 * While a process has had only one context, hot.only_context is its number, and a launch on a
 * default stream need not ask which is current. Call this with each one that is made, before it can
 * be used.
 */
void contexts_expect(const void *handle);
/* A thread's per-thread default stream, from its first use. */
struct stream_ref use_own_stream(struct thread *thread);
void close_own_stream(struct thread *thread);
void contexts_end(CUcontext context);
void contexts_end_all(void);
void contexts_after_fork(void);

static inline struct context_entry *context_entry(struct thread *thread, const void *handle)
{
    return &thread->contexts[hash_place((uintptr_t)handle, CONTEXT_CACHE)];
}

/* Pass a live stream, or else a live context. */
static inline unsigned context_of(struct thread *thread, CUstream stream, CUcontext context)
{
    const void *handle = stream ? (void *)stream : (void *)context;
    const struct context_entry *entry = context_entry(thread, handle);
    if (entry->handle == handle && entry->epoch == hot.context_epoch)
        return entry->context;
    return context_look_up(thread, stream, context);
}

static inline unsigned current_context(struct thread *thread)
{
    CUcontext context;
    return ASK(cuCtxGetCurrent, &context) && context ? context_of(thread, NULL, context)
                                                     : NO_CONTEXT;
}

/* The handle that means the same stream to every form of a driver call. */
static inline CUstream explicit_stream(const struct call *call, CUstream stream)
{
    return stream ? stream : call->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

static inline struct stream_ref resolve_stream(struct thread *thread, const struct call *call,
                                               CUstream stream)
{
    stream = explicit_stream(call, stream);
    if (stream == CU_STREAM_LEGACY)
        return (struct stream_ref){LEGACY_STREAM, current_context(thread)};
    if (stream != CU_STREAM_PER_THREAD)
        return (struct stream_ref){(uintptr_t)stream, context_of(thread, stream, NULL)};
    return use_own_stream(thread);
}

/* The same, if it needs no question about the host's stream. */
ALWAYS_INLINE bool resolve_cached_stream(struct thread *thread, bool per_thread, CUstream stream,
                                         struct stream_ref *ref)
{
    void *handle = stream = explicit_stream(&(struct call){.per_thread = per_thread}, stream);
    ref->stream = stream == CU_STREAM_PER_THREAD ? thread->own_stream : (uintptr_t)stream;
    if ((uintptr_t)stream <= (uintptr_t)CU_STREAM_PER_THREAD) {
        ref->context = atomic_load_explicit(&hot.only_context, memory_order_relaxed);
        if (LIKELY(ref->context != NO_CONTEXT))
            return ref->stream;
        CUcontext current = NULL;
        hot.get_context(&current);
        handle = current;
    }
    const struct context_entry *entry = context_entry(thread, handle);
    ref->context = entry->context;
    return entry->handle == handle && entry->epoch == hot.context_epoch && ref->stream;
}
