/* The table of the waits of one stream behind another, which has room for only a few pairs. */
#pragma once

#include "analysis/run/streams/window.h"

/* Call before adding the holds of a window. */
void holds_note_ended_streams(struct window *window, const struct streams *streams);
/* Adds to the row of its two streams. A full table loses its least important row. */
void holds_add(struct window *window, const struct streams *streams, struct hold hold);
