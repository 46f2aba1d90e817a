/*
 * The live side of analysis/core/window.h. During a window, each piece of work is followed by an
 * event without timing, which puts nothing on a connection, and the helper polls those events.
 */
#pragma once

#include "analysis/core/ledger.h"
#include "shim/call.h"

/* Values of hot.window. */
enum {
    WINDOW_OFF,
    WINDOW_ARMED,     /* work on any stream but the legacy one opens a window */
    WINDOW_ARMED_ALL, /* any work does */
    WINDOW_OPEN,      /* plus the number of the context */
};

ALWAYS_INLINE bool probe_is_wanted(struct lane lane)
{
    int window = hot.window;
    return window != WINDOW_OFF && (window != WINDOW_ARMED || lane.stream != LEGACY_STREAM);
}

void probes_start(const struct ledger_setup *setup);
/* A stream came into being or ended. Windows are kept for programs whose streams could collide. */
void probes_note_streams(int change, bool blocking);
/* Call after the work is issued, if it was not captured. Returns the event's `probe`. */
uint16_t probe_follow(const struct call *call, CUstream stream, struct lane lane);

/* For the helper. Returns how long it may sleep; UINT64_MAX between windows. */
uint64_t probes_poll(bool last);
/* The helper makes no driver call between these two, which bracket whatever can end a context. */
void probes_pause(void);
void probes_resume(void);
/* While paused. */
void probes_forget(unsigned context);
