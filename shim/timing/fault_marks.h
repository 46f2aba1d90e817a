/*
 * With WARPLINT_TRACE_FAULTS, each launch is followed by a write of its number to the host's
 * memory. The last number written stays readable after a fault, and the launch after it is the one.
 */
#pragma once

#include "analysis/run/streams/suspects.h"
#include "shim/process/lifecycle.h"
#include "shim/track/threads.h"

void fault_marks_start(const struct start *start);
/* Only while hot.marks_faults is set, for a launch that was accepted and not captured. */
void fault_mark_launch(const struct call *call, const struct launch *launch,
                       const struct configuration *configuration);
void fault_mark_graph(const struct call *call, CUstream stream, uint64_t graph);

/* The oldest unfinished launch of each marked stream, to be freed; NULL if there are no marks. The
 * linter must be closed. */
struct stuck_launches *fault_marks_read(void);
/* Adds that launch of the stream, or all unfinished ones if it has no marks. `found` may be NULL.
 */
void suspects_add_marked(struct details *details, const struct run *run,
                         const struct stuck_launches *found, const struct stream *stream);
/* The number of the last of its launches that has ended; 0 if it has no marks. */
uint32_t last_mark_of(const struct stuck_launches *found, struct stream_key key);

void fault_marks_end_stream(uintptr_t handle);
/* Before its per-thread stream is closed. */
void fault_marks_end_thread(struct thread *thread);
void fault_marks_end_context(CUcontext handle, unsigned context);
void fault_marks_after_fork(void);
