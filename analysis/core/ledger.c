#include "analysis/core/ledger.h"

#include <stdlib.h>

#include "analysis/core/launch_rules.h"
#include "analysis/core/stream_rules.h"

void ledger_start(struct ledger *ledger, int connection_count, rule_set disabled)
{
    memset(ledger, 0, sizeof(*ledger));
    ledger->streams.connection_count = connection_count;
    ledger->findings.disabled = disabled;
}

static void list_shape(struct ledger *ledger, struct shape *shape, struct dim grid)
{
    struct kernel *kernel = shape->key.kernel;
    if (!kernel->shapes) {
        *(ledger->kernels ? &ledger->last_kernel->next : &ledger->kernels) = kernel;
        ledger->last_kernel = kernel;
        ledger->kernel_count++;
    }
    shape->next = kernel->shapes;
    kernel->shapes = shape;
    shape->first_grid = grid;
    shape->min_blocks = UINT64_MAX;
}

static struct variant *analyse(struct ledger *ledger, const struct shape *shape, struct dim grid)
{
    struct kernel *kernel = shape->key.kernel;
    const struct launch_config *config = &shape->key.config;
    struct example example = {kernel, shape->site, grid, config->block, config->dynamic_shared};
    struct finding *found[RULE_COUNT];
    size_t count = 0;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        struct verdict verdict;
        if (!launch_check(rule, &shape->fit, dim_volume(grid), &verdict))
            continue;
        if (kernel->owner)
            verdict.severity = SEVERITY_NOTE;
        found[count] = findings_raise(&ledger->findings, &verdict, kernel->key.symbol, 0, &example);
        count += found[count] != NULL;
    }
    struct variant *variant = malloc(sizeof(*variant) + count * sizeof(struct finding *));
    if (variant) {
        variant->finding_count = count;
        memcpy(variant->findings, found, count * sizeof(struct finding *));
    }
    return variant;
}

static void count_shape(struct ledger *ledger, struct shape *shape, struct dim grid, bool ran)
{
    uint64_t blocks = dim_volume(grid);
    if (!shape->launches && !shape->captured)
        list_shape(ledger, shape, grid);
    shape->launches += ran;
    shape->captured += !ran;
    shape->key.kernel->launches += ran;
    shape->key.kernel->captured += !ran;
    shape->min_blocks = blocks < shape->min_blocks ? blocks : shape->min_blocks;
    shape->max_blocks = blocks > shape->max_blocks ? blocks : shape->max_blocks;

    struct variant **variant = &shape->variants[grid_class_of(&shape->fit, blocks)];
    if (!*variant)
        *variant = analyse(ledger, shape, grid);
    for (size_t i = 0; *variant && i < (*variant)->finding_count; i++)
        (*variant)->findings[i]->count++;
}

static void add_launch(struct ledger *ledger, const struct event *event)
{
    bool ran = event->kind == EVENT_LAUNCH;
    ledger->launches += ran;
    ledger->captured += !ran;
    if (event->shape)
        count_shape(ledger, event->shape, grid_unpack(event->value), ran);
    else
        ledger->gaps[GAP_UNANALYSED] += ran;
    if (!ran)
        return;
    struct stream *stream = streams_get(&ledger->streams, event->context, event->stream);
    stream->launches++;
    if (stream != &ledger->streams.other)
        stream_issue(ledger, stream, event);
    if (ledger->on_launch)
        ledger->on_launch(event, stream);
}

static void add_sync(struct ledger *ledger, const struct event *event, enum sync_kind kind)
{
    ledger->syncs[kind].count++;
    ledger->syncs[kind].blocked_ns += event->blocked;
    struct context *context = ledger->streams.contexts[event->context];
    if (kind == SYNC_DEVICE && context)
        context->finished = context->issued;
    if (kind == SYNC_STREAM) {
        struct stream *stream = streams_get(&ledger->streams, event->context, event->stream);
        stream->syncs++;
        stream->blocked_ns += event->blocked;
        stream->finished = stream->last_issue;
    }
}

void ledger_add(struct ledger *ledger, const struct event *event)
{
    switch ((enum event_kind)event->kind) {
    case EVENT_LAUNCH:
    case EVENT_CAPTURED:
        add_launch(ledger, event);
        break;
    case EVENT_GRAPH_LAUNCH:
        ledger->graph_launches++;
        ledger->gaps[GAP_GRAPH_LAUNCHES]++;
        break;
    case EVENT_STREAM_CREATE:
        streams_create(&ledger->streams, event);
        break;
    case EVENT_STREAM_DESTROY:
        streams_destroy(&ledger->streams, event->context, event->stream);
        break;
    case EVENT_STREAM_SYNC:
        add_sync(ledger, event, SYNC_STREAM);
        break;
    case EVENT_EVENT_SYNC:
        add_sync(ledger, event, SYNC_EVENT);
        break;
    case EVENT_DEVICE_SYNC:
        add_sync(ledger, event, SYNC_DEVICE);
        break;
    case EVENT_CONTEXT_START:
        streams_start_context(&ledger->streams, event->context, event->gpu);
        break;
    case EVENT_CONTEXT_END:
        streams_end_context(&ledger->streams, event->context);
        break;
    }
}

bool ledger_refuse(struct ledger *ledger, const struct verdict *verdict,
                   const struct example *example)
{
    ledger->refused++;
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
