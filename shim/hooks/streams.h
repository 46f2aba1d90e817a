/* Streams, their events, and the work that goes into them. */
#pragma once

#include "shim/track/captures.h"

void on_stream_create(const struct call *call, const CUstream *stream, unsigned flags,
                      int priority);
void before_stream_destroy(CUstream stream);

/*
 * Any work but a kernel. Returns its event, in the queue, for the caller to finish; NULL if the
 * call failed or was captured.
 */
struct event *begin_work(const struct call *call, CUstream stream, enum stream_op op,
                         bool has_wait);
/* `ticks` is the clock as it was read when the driver returned, or 0 if it was not. */
void end_work(const struct event *event, uint64_t ticks);
void on_event_create(const struct call *call, const CUevent *event, unsigned flags);
void on_event_record(const struct call *call, CUevent event, CUstream stream);
void on_event_wait(const struct call *call, CUevent event, CUstream stream);

/* Work that the connection model does not know. Each call is counted as a gap. */
void on_unmodelled_work(const struct call *call, CUstream stream);
void on_prefetch(const struct call *call, CUstream stream);
/* The same for a host function or a written value, which is a gap only if it hides a wait. */
void on_signal(const struct call *call, CUstream stream);
void on_context_event(const struct call *call, CUcontext context);
void on_green_context_event(const struct call *call, CUgreenCtx green);
/* A CIG capture puts a stream's work into a graphics command list, which runs it later. */
void on_graphics_capture_begin(const struct call *call, CUstream stream);
void on_graphics_capture_end(const struct call *call, CUstream stream);
