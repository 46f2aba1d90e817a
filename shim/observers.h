/* What the hooks of hooks.def do. A handle is queried only after the driver has accepted it. */
#pragma once

#include "analysis/core/connections.h"
#include "shim/captures.h"
#include "shim/contexts.h"
#include "shim/images.h"
#include "shim/shapes.h"

/* on_streams.c */
void on_stream_create(const struct call *call, const CUstream *stream, unsigned flags,
                      int priority);
void on_green_stream_create(const struct call *call, const CUstream *stream, unsigned flags,
                            int priority);
void before_stream_destroy(CUstream stream);
void on_stream_destroy(const struct call *call);
void count_streams(int change, bool blocking);
/* Any work but a kernel. Returns the thread, unless the call failed or was captured. */
struct thread *record_work(const struct call *call, CUstream stream, enum stream_op op,
                           uint64_t value);
void on_event_create(const struct call *call, const CUevent *event, unsigned flags);
void on_event_record(const struct call *call, CUevent event, CUstream stream);

/* Asking costs most of a launch's budget, so it is done only while some capture is open. */
static inline bool is_captured(const struct call *call, CUstream stream)
{
    return hot.open_captures > 0 && stream_is_capturing(explicit_stream(call, stream));
}

/* on_graphs.c */
void on_instantiate(const struct call *call, const CUgraphExec *handle, CUgraph graph,
                    uint64_t flags);
void before_graph_destroy(CUgraphExec handle);
void on_graph_launch(const struct call *call, CUgraphExec handle, CUstream stream);
/* `child_node` is NULL when the whole graph is updated. */
void on_graph_update(const struct call *call, CUgraphExec handle, CUgraphNode child_node,
                     CUgraph graph);
void on_kernel_node_update(const struct call *call, CUgraphExec handle, CUgraphNode node,
                           const void *parameters, size_t size);
void on_node_update(const struct call *call, CUgraphExec handle, CUgraphNode node,
                    const CUgraphNodeParams *parameters);
void on_node_enabled(const struct call *call, CUgraphExec handle, CUgraphNode node,
                     unsigned enabled);
/* NULL for the end of the driver, and so of every context. */
void graphs_end_context(CUcontext context);
void graphs_after_fork(void);

/* on_waits.c */
struct copy_end {
    CUmemorytype type;
    CUdeviceptr address;
};

struct transfer {
    size_t bytes;
    bool blocks;
    CUstream stream;
};

#define END(type, address) ((struct copy_end){CU_MEMORYTYPE_##type, (CUdeviceptr)(address)})
#define BLOCKING(bytes) ((struct transfer){bytes, true, NULL})
#define ASYNC(bytes, stream) ((struct transfer){bytes, false, stream})
#define PITCHED_END(copy, end)                                                                \
    ((struct copy_end){(copy)->end##MemoryType, (copy)->end##MemoryType == CU_MEMORYTYPE_HOST \
                                                    ? (CUdeviceptr)(copy)->end##Host          \
                                                    : (copy)->end##Device})
#define ON_PITCHED_COPY(copy, transfer) \
    ((copy) ? on_copy(call, PITCHED_END(copy, dst), PITCHED_END(copy, src), transfer) : (void)0)

void before_wait(struct call *call);
void on_stream_sync(const struct call *call, CUstream stream);
void on_event_sync(const struct call *call, CUevent event);
void on_device_sync(const struct call *call, CUcontext context);
void on_allocation(const struct call *call);
void on_free(const struct call *call);
void on_copy(const struct call *call, struct copy_end to, struct copy_end from,
             struct transfer transfer);
void on_fill(const struct call *call, struct transfer transfer);

/* on_lifetimes.c */
void on_init(const struct call *call);
void on_driver_unload(void);
/* `made` is where the driver put a CUcontext or a CUgreenCtx. */
void on_context_made(const struct call *call, const void *made);
void before_context_end(CUcontext context);
void before_green_context_end(CUgreenCtx green);
void on_context_end(void);
void hold_primary(struct call *call, CUdevice device);
void free_primary(const struct call *call, CUdevice device);
void primaries_after_fork(void);
void before_primary_change(struct call *call, CUdevice device);
void on_primary_release(const struct call *call, CUdevice device);
void on_primary_reset(const struct call *call, CUdevice device);
void on_attribute(const struct call *call, const void *handle, CUdevice device,
                  CUfunction_attribute attribute, int value);
void on_cache_config(const struct call *call, const void *handle, CUdevice device,
                     CUfunc_cache config);
void on_function(const struct call *call, const CUfunction *function, const void *parent);

/* The calling thread if the call succeeded and can be recorded; otherwise NULL. */
static inline struct thread *recorder_of(const struct call *call)
{
    return call->status == CUDA_SUCCESS ? this_thread() : NULL;
}
