#include "analysis/core/stream_rules.h"

static bool may_be_busy(const struct context *context, const struct stream *stream)
{
    return stream->last_issue > stream->finished && stream->last_issue > context->finished;
}

static void raise_oversubscription(struct ledger *ledger, const struct stream *held,
                                   const struct stream *blocker)
{
    int count = ledger->streams.connection_count;
    struct verdict verdict;
    struct wording say = verdict_start(&verdict, RULE_QUEUE_OVERSUBSCRIPTION, SEVERITY_WARNING);
    text_addf(&say.facts, "%s was queued behind a chain of kernels of %s: they share one of %s",
              stream_word(held).s, stream_word(blocker).s,
              word_count((uint64_t)count, "connection", "connections").s);
    text_add(&say.cost, "it cannot start until the last of that chain has (modelled)");
    text_add(&say.fix, "issue work round by round over the streams");
    if (count < MAX_CONNECTIONS)
        text_add(&say.fix, ", or raise CUDA_DEVICE_MAX_CONNECTIONS (at most 32)");
    struct finding *finding =
        findings_raise(&ledger->findings, &verdict, NULL, 0, &(struct example){0});
    if (finding)
        finding->count++;
}

void stream_issue(struct ledger *ledger, struct stream *stream, const struct event *event)
{
    struct context *context = ledger->streams.contexts[event->context];
    int connection = connections_use(&context->connections, &stream->seat, OP_KERNEL);
    stream->connection = connection;
    stream->connections |= 1U << connection;

    bool waits_for_own = may_be_busy(context, stream);
    if (!waits_for_own) {
        const struct stream *blocker = streams_find(&ledger->streams, context->blocker[connection]);
        if (blocker && may_be_busy(context, blocker))
            raise_oversubscription(ledger, stream, blocker);
    }
    context->blocker[connection] = waits_for_own ? stream->key : (struct stream_key){0};
    stream->last_issue = ++context->issued;
}
