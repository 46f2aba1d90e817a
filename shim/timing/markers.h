/*
 * The live side of analysis/run/streams/window.h. During a window, each piece of work is followed
 * by an event without timing, which puts nothing on a connection, and the helper polls those
 * events.
 */
#pragma once

#include "shim/process/lifecycle.h"
#include "shim/timing/turns.h"

ALWAYS_INLINE bool marker_is_wanted(struct stream_ref ref)
{
    if (LIKELY(!hot.window))
        return false;
    enum wanted_work wanted = atomic_load_explicit(&wanted_work[ref.context], memory_order_relaxed);
    return wanted == WANTS_ALL || (wanted == WANTS_SIDE_WORK && ref.stream != LEGACY_STREAM);
}

void markers_start(const struct start *start);
void markers_after_fork(void);
/* A stream came into being or ended. Windows are kept for contexts whose streams could collide. */
void markers_count_stream(unsigned context, int change);
/* Call after the work is issued, if it was not captured. Returns the event's `marker`. */
uint16_t marker_follow(const struct call *call, CUstream stream, struct stream_ref ref);

/* For the helper. Returns how long it may sleep; UINT64_MAX between windows. */
uint64_t markers_poll(bool last);
/* While the helper is paused. */
void markers_end_context(CUcontext handle, unsigned context);
