/* What the hooks of hooks.def do. A handle is queried only after the driver has accepted it. */
#pragma once

#include "shim/shapes.h"

/* on_launches.c */
void on_launch(const struct call *call, const struct launch *launch);
void on_launch_ex(const struct call *call, const CUlaunchConfig *config, CUfunction function);
void on_launch_list(const struct call *call, const CUDA_LAUNCH_PARAMS *list, unsigned count);
void on_legacy_launch(const struct call *call, CUstream stream);
void on_graph_launch(const struct call *call, CUstream stream);

/* on_streams.c */
void on_stream_create(const struct call *call, const CUstream *stream, unsigned flags,
                      int priority);
void on_green_stream_create(const struct call *call, const CUstream *stream, unsigned flags,
                            int priority);
void before_stream_destroy(CUstream stream);
void before_capture(void);
void on_capture_begin(const struct call *call);
void on_capture_end(const struct call *call);

extern atomic_int open_captures;
bool ask_if_capturing(const struct call *call, CUstream stream);

/* Asking costs most of a launch's budget, so it is done only while some capture is open. */
static inline bool is_captured(const struct call *call, CUstream stream)
{
    return open_captures > 0 && ask_if_capturing(call, stream);
}

/* on_waits.c */
void before_wait(struct call *call);
void on_stream_sync(const struct call *call, CUstream stream);
void on_event_sync(const struct call *call);
void on_device_sync(const struct call *call, CUcontext context);

/* on_lifetimes.c */
void on_init(const struct call *call);
void before_context_end(CUcontext context);
void before_primary_change(struct call *call, CUdevice device);
void on_primary_release(const struct call *call, CUdevice device);
void on_primary_reset(const struct call *call);
void on_attribute(const struct call *call, const void *handle, CUdevice device,
                  CUfunction_attribute attribute, int value);
void on_cache_config(const struct call *call, const void *handle, CUdevice device,
                     CUfunc_cache config);
void on_function(const struct call *call, const CUfunction *function);

/* The calling thread if the call succeeded and can be recorded; otherwise NULL. */
static inline struct thread *recorder_of(const struct call *call)
{
    return call->status == CUDA_SUCCESS ? this_thread() : NULL;
}
