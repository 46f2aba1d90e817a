/*
 * Which contexts may open the next window. There is one window at a time, so the contexts whose
 * streams could collide take turns. Call these with LOCK_MARKERS held.
 */
#pragma once

#include "analysis/run/streams/streams.h"
#include "shim/driver/call.h"

/* The work of a context that is to be followed by a marker. */
enum wanted_work {
    WANTS_NONE,
    WANTS_SIDE_WORK, /* on any stream but the legacy one */
    WANTS_ALL,
};

/* Valid while hot.window is set, which is while any context wants some. */
extern _Atomic uint8_t wanted_work[MAX_CONTEXTS + 1] __attribute__((visibility("hidden")));

/* A context with more streams than `roomy_streams`, or with a blocking one, is worth a window. */
void turns_start(int roomy_streams);
void turns_count_stream(unsigned context, int change);
void turns_end_context(unsigned context);
/* Whether it matters which contexts are at work. */
bool turns_are_contested(void);
void turns_note_at_work(const bool at_work[MAX_CONTEXTS]);

/* Asks for the work of the contexts whose turn it is. */
void turns_offer(void);
/* Work that is wanted has come, and the window is this context's alone. */
void turns_take(struct stream_ref ref);
/* Each piece of work in the window. */
void turns_note_work(struct stream_ref ref);
void turns_withdraw(void);
