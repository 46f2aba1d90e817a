#include "analysis/core/ledger.h"

#include "analysis/core/variants.h"

/* Longer than any framework takes to issue one launch. */
enum {
    FLOOD_GAP_NS = 60000
};

void ledger_start(struct ledger *ledger, const struct ledger_setup *setup)
{
    memset(ledger, 0, sizeof(*ledger));
    ledger->setup = *setup;
    ledger->streams.connection_count = setup->connections;
    ledger->streams.copy_connection_count = setup->copy_connections;
    ledger->findings.disabled = setup->disabled;
}

uint64_t ledger_progress(const struct ledger *ledger)
{
    return ledger->launches + ledger->graph_kernels;
}

static struct stream *issue(struct ledger *ledger, const struct event *event, enum stream_op op,
                            unsigned thread)
{
    struct stream *stream = streams_get(&ledger->streams, event->context, event->stream);
    if (stream == &ledger->streams.other)
        return stream;
    window_add_work(&ledger->window, &ledger->streams, stream, event, op);
    streams_issue(&ledger->streams, stream, op, thread, event->time);
    return stream;
}

static void note_pace(struct ledger *ledger, const struct event *event)
{
    if (!ledger->launches++)
        ledger->first_launch_at = ledger->last_launch_at = event->time;
    if (event->extra & LAUNCH_UNSTAMPED)
        return;
    uint64_t launches = ledger->launches - ledger->launches_then;
    if (event->time - ledger->last_launch_at < launches * FLOOD_GAP_NS) {
        ledger->flood_launches += launches;
        ledger->flood_ns += event->time - ledger->last_launch_at;
    }
    ledger->last_launch_at = event->time;
    ledger->launches_then = ledger->launches;
}

/* A timing event between a dependent launch and the kernel before it would end their overlap. */
static void note_shape_on(struct stream *stream, const struct event *event)
{
    struct shape *shape = event->shape;
    if (event->extra & LAUNCH_DEPENDENT && stream->last_shape)
        stream->last_shape->feeds_dependent = true;
    stream->last_shape = shape;
    if (!shape)
        return;
    struct kernel *kernel = shape->key.kernel;
    kernel->on_several_streams |= kernel->stream && kernel->stream != stream->id;
    kernel->stream = stream->id;
    stream->filling_launches += dim_volume(grid_unpack(event->value)) >= shape->fit.resident_blocks;
}

static void add_launch(struct ledger *ledger, const struct event *event, unsigned thread)
{
    note_pace(ledger, event);
    if (event->shape)
        variant_count(variant_of(ledger, event->shape, grid_unpack(event->value)), 1, RAN_DIRECTLY,
                      event->time);
    else
        ledger->gaps[GAP_UNANALYSED]++;
    struct stream *stream = issue(ledger, event, OP_KERNEL, thread);
    stream->launches++;
    note_shape_on(stream, event);
    if (ledger->on_launch)
        ledger->on_launch(event, stream);
}

static void add_captured(struct ledger *ledger, const struct event *event)
{
    ledger->captured++;
    if (event->shape)
        variant_count(variant_of(ledger, event->shape, grid_unpack(event->value)), 1, RAN_NOT,
                      event->time);
}

static void add_work(struct ledger *ledger, const struct event *event, unsigned thread)
{
    issue(ledger, event, event->extra, thread);
    if (event->extra == OP_GRAPH)
        graphs_launch(ledger, event->value);
}

static enum sync_kind sync_kind_of(enum event_kind kind)
{
    if (kind >= EVENT_ALLOCATION)
        return SYNC_ALLOC;
    return kind >= EVENT_BLOCKING_COPY ? SYNC_COPY : (enum sync_kind)(kind - EVENT_STREAM_SYNC);
}

static void add_wait(struct ledger *ledger, const struct event *event)
{
    enum sync_kind kind = sync_kind_of(event->kind);
    ledger->syncs[kind].count++;
    ledger->syncs[kind].blocked_ns += event->value;
    struct context *context = ledger->streams.contexts[event->context];
    struct stream *stream = NULL;
    if (kind == SYNC_DEVICE && context)
        context->finished = context->issued;
    if (kind == SYNC_STREAM || event->kind == EVENT_BLOCKING_COPY) {
        stream = streams_get(&ledger->streams, event->context, event->stream);
        stream->syncs++;
        stream->blocked_ns += event->value;
        stream->finished = stream->last_issue;
    }
    if (kind == SYNC_COPY)
        window_add_slow_copy(&ledger->window, event);
    if (stream || kind == SYNC_DEVICE || kind == SYNC_EVENT || event->kind == EVENT_FREE)
        window_add_wait(&ledger->window, stream, event);
}

void ledger_add(struct ledger *ledger, const struct event *event, unsigned thread)
{
    habits_add(ledger, event, thread);
    switch (event->kind) {
    case EVENT_LAUNCH:
        add_launch(ledger, event, thread);
        break;
    case EVENT_CAPTURED:
        add_captured(ledger, event);
        break;
    case EVENT_SAMPLE:
        variant_sample(variant_of(ledger, event->shape, grid_unpack(event->value)), event->stream,
                       event->extra);
        break;
    case EVENT_WORK:
        add_work(ledger, event, thread);
        break;
    case EVENT_STREAM_CREATE:
        streams_create(&ledger->streams, event);
        break;
    case EVENT_STREAM_DESTROY:
        streams_destroy(&ledger->streams, event->context, event->stream);
        break;
    case EVENT_CONTEXT_START:
        streams_start_context(&ledger->streams, event->context, event->gpu);
        break;
    case EVENT_CONTEXT_END:
        streams_end_context(&ledger->streams, event->context);
        break;
    default:
        (event_is_wait(event) ? add_wait : graphs_change)(ledger, event);
    }
}

bool ledger_raise(struct ledger *ledger, const struct verdict *verdict,
                  const struct example *example)
{
    const void *subject = example->kernel ? example->kernel->key.symbol : NULL;
    /* A kernel can break several limits in turn; the opening of the advice tells them apart. */
    uint64_t limit = hash_bytes(verdict->fix, strcspn(verdict->fix, "0123456789"));
    struct finding *finding = findings_raise(&ledger->findings, verdict, subject, limit, example);
    return finding && finding->count++ == 0;
}

uint64_t ledger_gap(const struct ledger *ledger, enum gap gap)
{
    if (gap == GAP_FINDINGS_FULL)
        return ledger->findings.dropped;
    return gap == GAP_STREAMS_FULL ? ledger->streams.untracked : ledger->gaps[gap];
}
