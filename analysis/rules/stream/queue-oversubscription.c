#include "analysis/rules/stream_words.h"

/* What each further connection adds to the start of a process, measured on Hopper. */
#define START_NS_A_CONNECTION (25 * MILLISECOND)

/* The smallest count that wins nine tenths of the saving; 0 if even the most does not. */
static int smallest_cure(const struct stream_case *one, double saving_us)
{
    double now_us = time_with(one, one->connections, one->copy_connections, SUPPOSE_NOTHING);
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

static void suggest_connections(const struct stream_case *one, int cure, struct wording *say)
{
    struct text *fix = &say->fix;
    if (!cure && one->connections < MAX_CONNECTIONS)
        text_add(fix, "32 connections, the most, are too few: use fewer streams, or ");
    text_add(fix, "issue work round by round over the streams instead of stream by stream");
    if (cure) {
        say->finding->upfront_ns = (uint64_t)(cure - one->connections) * START_NS_A_CONNECTION;
        text_addf(fix,
                  "; or set CUDA_DEVICE_MAX_CONNECTIONS=%d before CUDA starts, which adds about %s "
                  "to start-up (modelled)",
                  cure, word_duration(say->finding->upfront_ns).s);
    }
    if (one->connections == 1)
        text_add(fix, ". One connection may be deliberate: Megatron's tensor parallelism needs it");
}

static enum severity check_window(const struct stream_case *one, struct wording *say)
{
    enum delay_kind kind = one->delays[DELAY_HELD].count ? DELAY_HELD : DELAY_HELD_FULL;
    if (!one->delays[kind].count)
        return SEVERITY_NONE;
    bool copies = one->delays[kind].worst.channel >= one->connections;
    int connections = copies ? one->copy_connections : one->connections;
    describe_delay(one, kind, say);
    text_addf(&say->facts,
              ", on which it does not depend: busy streams outnumber the %d %sconnection%s",
              connections, copies ? "copy " : "", connections == 1 ? "" : "s");
    if (kind == DELAY_HELD_FULL) {
        text_add(&say->cost, "none: the GPU was full meanwhile");
        text_add(&say->fix, "none needed; more streams or connections cannot help");
        return SEVERITY_NOTE;
    }
    blame_operation(one, one->delays[kind].worst.tag, say);
    double saving_us = weigh_saving(one, SUPPOSE_NO_SHARING, say);
    if (saving_us > 0)
        suggest_connections(one, smallest_cure(one, saving_us), say);
    else
        text_add(&say->fix, "none needed, unless that stream's latency matters");
    return saving_us > 0 ? SEVERITY_WARNING : SEVERITY_NOTE;
}

static enum severity check_sharing(const struct process_case *process, struct wording *say)
{
    const struct run *run = process->run;
    if (!run->streams.shared_issues)
        return SEVERITY_NONE;
    text_addf(&say->facts, "busy streams share the %s (modelled)",
              word_count((uint64_t)run->setup.connections, "connection", "connections").s);
    text_add(&say->cost, run->window.watched_ns
                             ? "none seen: no work waited behind another stream's"
                             : "not checked, since no work was watched");
    text_add(&say->fix, "none needed while sharing is harmless; `warplint tune` measures it");
    say->finding->count = run->streams.shared_issues;
    return SEVERITY_NOTE;
}

const struct rule queue_oversubscription_rule = {
    .name = "queue-oversubscription",
    .checks = {CHECK(window, check_window), CHECK(process, check_sharing)},
    .summary = "More streams are busy than the GPU has connections, and work waits behind another "
               "stream's.",
    .finds =
        "CUDA sends all streams' work to the GPU through a few hardware queues, called "
        "connections; there are 8 by default. This rule finds work that waited behind another "
        "stream's work only because they shared a connection. It is a warning if that other "
        "work was seen still running, the GPU had room for more, and warplint's model says that "
        "without the sharing the work would end sooner by at least 150 us and the `gain` "
        "threshold (5%).",
    .why = "When the operation at the head of a connection waits for an earlier one of its own "
           "stream, everything behind it waits too, whichever stream it belongs to. Streams that "
           "look independent then run one after another.",
    .fix = "Issue the work round by round over the streams, instead of stream by stream. Or set "
           "`CUDA_DEVICE_MAX_CONNECTIONS` to the number that the finding gives, at most 32, before "
           "CUDA starts. Each further connection adds about 25 ms to the start of the process, so "
           "that pays only in a longer run, and the finding says if it would not have paid in this "
           "one. `warplint tune` measures which number is best. The same holds for each "
           "`torch.cuda.Stream` in PyTorch. A setting of 1 may be deliberate, since Megatron's "
           "tensor parallelism needs it.",
    .quiet =
        "Sharing is only a note if nothing waited, if the GPU was full meanwhile, or if the "
        "gain is smaller. Streams without work do not count. warplint watches short stretches "
        "of the run, so it can miss a rare wait. With `WARPLINT_TIMING=0` it watches nothing "
        "and gives only the note. A running process logs the warning after three such stretches "
        "or 50 ms of lost time, and otherwise at exit.",
    .example_glob = "*",
};
