#include "analysis/core/stream_rules.h"

#include "analysis/core/replay.h"

/* Shorter delays are within what launches and polling vary by. */
#define LEAST_DELAY_US 30
#define LEAST_SAVING_US 150

static void add(struct delays *delays, struct delay delay)
{
    if (delay.us < LEAST_DELAY_US)
        return;
    delays->count++;
    delays->total_us += delay.us;
    if (delay.us > delays->worst.us)
        delays->worst = delay;
}

void delays_add(struct delays delays[DELAY_KINDS], uint64_t tag,
                const struct timeline_result *result, double doubt_us)
{
    if (result->channel < 0)
        return;
    struct delay held = {result->held_us - doubt_us, tag, result->head.tag, result->channel};
    add(&delays[result->had_room ? DELAY_HELD : DELAY_HELD_FULL], held);
    if (result->inverted)
        add(&delays[DELAY_INVERTED], held);
    add(&delays[DELAY_BARRIER],
        (struct delay){result->barrier_us, tag, result->waits_for.tag, result->channel});
}

/* The timeline lets any number of kernels overlap, so no time is believed that overfills the GPU.
 */
static double least_possible_us(const struct stream_case *one)
{
    double busy[POOL_KINDS + 1] = {0};
    double most = 0;
    for (size_t i = 0; i < one->line_count; i++) {
        const struct script_line *line = &one->lines[i];
        double *engine = &busy[connections_pool(line->op)];
        *engine += line->call == SCRIPT_ENQUEUE ? line->micros * line->fill : 0;
        most = *engine > most ? *engine : most;
    }
    return most;
}

static double time_with(const struct stream_case *one, int connections, int copy_connections,
                        enum supposition supposition)
{
    struct replay *replay = replay_new(connections, copy_connections);
    if (!replay)
        return 0;
    replay_suppose(replay, supposition);
    struct timeline_result result;
    for (size_t i = 0; i < one->line_count; i++)
        replay_line(replay, &one->lines[i], i, &result);
    double total = replay_total_us(replay);
    double least = least_possible_us(one);
    replay_free(replay);
    return total > least ? total : least;
}

/* The smallest count that wins nine tenths of the saving; 0 if even the most does not. */
static int smallest_cure(const struct stream_case *one, double now_us, double saving_us)
{
    int low = one->connections;
    int high = MAX_CONNECTIONS + 1;
    while (low < high) {
        int count = (low + high) / 2;
        if (now_us - time_with(one, count, count, SUPPOSE_NOTHING) >= 0.9 * saving_us)
            high = count;
        else
            low = count + 1;
    }
    return low > MAX_CONNECTIONS ? 0 : low;
}

static struct word micros(double us)
{
    return word_duration((uint64_t)(us * 1000));
}

static struct wording start(const struct stream_case *one, enum delay_kind kind, enum rule rule,
                            struct stream_verdict *out)
{
    const struct delay *worst = &one->delays[kind].worst;
    struct wording say = verdict_start(&out->verdict, rule, SEVERITY_NOTE);
    out->count = one->delays[kind].count;
    out->saving_us = 0;
    one->describe(one->subject, worst->tag, &say.facts);
    text_addf(&say.facts, " waited %s behind ", micros(worst->us).s);
    one->describe(one->subject, worst->behind_tag, &say.facts);
    return say;
}

static double weigh(const struct stream_case *one, enum supposition supposition,
                    struct stream_verdict *out, struct wording *say)
{
    double now = time_with(one, one->connections, one->copy_connections, SUPPOSE_NOTHING);
    double saving = now - time_with(one, one->connections, one->copy_connections, supposition);
    if (saving < LEAST_SAVING_US || saving * 100 < now * one->least_gain) {
        text_add(&say->cost,
                 "little: the work would end about as soon without the wait (modelled)");
        return now;
    }
    out->verdict.severity = SEVERITY_WARNING;
    out->saving_us = saving;
    text_addf(&say->cost, "work that took %s could take %s (modelled)", micros(now).s,
              micros(now - saving).s);
    return now;
}

static void suggest_connections(const struct stream_case *one, int cure, struct text *fix)
{
    if (cure)
        text_addf(fix, "set CUDA_DEVICE_MAX_CONNECTIONS=%d before CUDA starts, or ", cure);
    else if (one->connections < MAX_CONNECTIONS)
        text_add(fix, "32 connections, the most, are too few: use fewer streams, or ");
    text_add(fix, "issue work round by round over the streams instead of stream by stream");
    if (one->connections == 1)
        text_add(fix, ". One connection may be deliberate: Megatron's tensor parallelism needs it");
}

static void judge_held(const struct stream_case *one, struct stream_verdict *out)
{
    bool had_room = one->delays[DELAY_HELD].count;
    enum delay_kind kind = had_room ? DELAY_HELD : DELAY_HELD_FULL;
    struct wording say = start(one, kind, RULE_QUEUE_OVERSUBSCRIPTION, out);
    bool copies = one->delays[kind].worst.channel >= one->connections;
    text_addf(&say.facts,
              ", on which it does not depend: busy streams outnumber the %d %sconnection%s",
              copies ? one->copy_connections : one->connections, copies ? "copy " : "",
              (copies ? one->copy_connections : one->connections) == 1 ? "" : "s");
    if (!had_room) {
        text_add(&say.cost, "none: the GPU was full meanwhile");
        text_add(&say.fix, "none needed; more streams or connections cannot help");
        return;
    }
    double now = weigh(one, SUPPOSE_NO_SHARING, out, &say);
    if (out->saving_us > 0)
        suggest_connections(one, smallest_cure(one, now, out->saving_us), &say.fix);
    else
        text_add(&say.fix, "none needed, unless that stream's latency matters");
}

static void judge_inverted(const struct stream_case *one, struct stream_verdict *out)
{
    struct wording say = start(one, DELAY_INVERTED, RULE_PRIORITY_INVERSION, out);
    text_add(&say.facts, ", which has a lower priority but shares its connection");
    text_add(
        &say.cost,
        "the urgent work is late by that much: priority counts only past the connection's queue");
    text_add(&say.fix, one->connections < MAX_CONNECTIONS
                           ? "raise CUDA_DEVICE_MAX_CONNECTIONS to the number of busy streams, or "
                             "issue the urgent work first"
                           : "use fewer streams, or issue the urgent work first");
    out->saving_us = one->delays[DELAY_INVERTED].total_us;
    if (one->delays[DELAY_INVERTED].worst.us >= LEAST_SAVING_US)
        out->verdict.severity = SEVERITY_WARNING;
}

static void judge_barrier(const struct stream_case *one, struct stream_verdict *out)
{
    struct wording say = start(one, DELAY_BARRIER, RULE_DEFAULT_STREAM_BARRIER, out);
    text_add(&say.facts, ": the legacy stream and blocking streams wait for each other");
    weigh(one, SUPPOSE_NO_BARRIER, out, &say);
    text_add(&say.fix,
             "move the work off the legacy stream, or create streams with cudaStreamNonBlocking; "
             "where that order is needed, keep it with an event");
}

size_t stream_rules_judge(const struct stream_case *one,
                          struct stream_verdict verdicts[STREAM_VERDICTS])
{
    size_t count = 0;
    if (one->delays[DELAY_HELD].count || one->delays[DELAY_HELD_FULL].count)
        judge_held(one, &verdicts[count++]);
    if (one->delays[DELAY_INVERTED].count)
        judge_inverted(one, &verdicts[count++]);
    if (one->delays[DELAY_BARRIER].count)
        judge_barrier(one, &verdicts[count++]);
    return count;
}
