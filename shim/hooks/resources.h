/* Calls that make something that the program has to give back, and those that give it back. */
#pragma once

#include "analysis/run/resource.h"
#include "shim/driver/call.h"

/* All of these need before_wait, and should come first after the call, since they time it. */

/* `made` is where the driver has stored the handle. */
void on_made(const struct call *call, enum resource resource, const void *made, size_t bytes);
/* `handle` is 0 if the call does not say what it frees. */
void on_freed(const struct call *call, enum resource resource, uintptr_t handle);
void on_first_use(const struct call *call, enum resource resource, uintptr_t handle);
/* An allocation took `ticks` to make a pool `bytes` large, which is over its release threshold. */
void on_pool_refilled(const struct call *call, size_t bytes, uint64_t ticks);

/* A capture may go into a graph that the program has already, or that another graph owns. */
void on_capture_into(const struct call *call, CUgraph graph);
void on_captured_graph(const struct call *call, const CUgraph *graph);

/* Only some events are followed. These stand in for before_wait, on_made and on_freed. */
void before_event_create(struct call *call);
void on_event_made(const struct call *call, const CUevent *event);
void before_event_destroy(struct call *call, CUevent event);
void on_event_freed(const struct call *call, CUevent event);
void followed_events_end_context(CUcontext handle, unsigned context);
void followed_events_after_fork(void);
