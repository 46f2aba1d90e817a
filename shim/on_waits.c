#include "shim/contexts.h"
#include "shim/journal.h"
#include "shim/observers.h"

void before_wait(struct call *call)
{
    call->began = clock_ticks();
}

static void add_wait(struct thread *thread, const struct call *call, struct event event)
{
    uint64_t now = clock_ticks();
    event.blocked = (now > call->began ? now - call->began : 0) & MAX_BLOCKED;
    journal_add(thread, event);
}

void on_stream_sync(const struct call *call, CUstream stream)
{
    struct thread *thread = recorder_of(call);
    if (thread)
        add_wait(thread, call, event_on(lane_of(thread, call, stream), EVENT_STREAM_SYNC));
}

void on_event_sync(const struct call *call)
{
    struct thread *thread = recorder_of(call);
    if (thread)
        add_wait(thread, call, event_on((struct lane){0, NO_CONTEXT}, EVENT_EVENT_SYNC));
}

void on_device_sync(const struct call *call, CUcontext context)
{
    struct thread *thread = recorder_of(call);
    if (!thread)
        return;
    struct lane lane = {0, context ? context_of(thread, NULL, context) : current_context(thread)};
    add_wait(thread, call, event_on(lane, EVENT_DEVICE_SYNC));
}
