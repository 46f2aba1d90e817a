/* Streams, their events, and the work that goes into them. */
#pragma once

#include "shim/track/captures.h"

void on_stream_create(const struct call *call, const CUstream *stream, unsigned flags,
                      int priority);
void before_stream_destroy(CUstream stream);

/* Any work but a kernel; it fills in `work.stream`. Returns the thread, unless the call failed or
 * was captured. */
struct thread *record_work(const struct call *call, CUstream stream, struct work_event work);
/* The same, with the clock as it was read when the driver returned; 0 if it was not. */
struct thread *record_work_at(const struct call *call, CUstream stream, uint64_t ticks,
                              struct work_event work);
void on_event_create(const struct call *call, const CUevent *event, unsigned flags);
void on_event_record(const struct call *call, CUevent event, CUstream stream);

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
