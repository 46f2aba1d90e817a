#include "analysis/rules/site_stats.h"

/* Of the time in which the host waits for work that could have overlapped other work. */
#define OVERLAP_GAIN 0.5

struct state {
    uint64_t foreign;  /* waits that took in another thread's stream */
    uint64_t rotating; /* waits for one stream, and not the one of last time */
    uint64_t roomy;    /* those of them in which the stream left part of the GPU free */
    uint32_t last_streams[MAX_CONTEXTS + 1]; /* the low halves of their ids */
};

static void watch(const struct wait_case *wait)
{
    const struct event *event = wait->event;
    struct site_stats *stats = event->kind == EVENT_DEVICE_SYNC ? count_call(wait) : NULL;
    if (!stats)
        return;
    struct state *state = stats->state;
    struct busy_streams busy = streams_busy(&wait->run->streams, event->context, wait->thread);
    bool waited = event->wait.duration >= REAL_WAIT_NS;
    state->foreign += waited && busy.own && busy.foreign;
    uint32_t *last = &state->last_streams[event->context];
    uint32_t stream = busy.own == 1 ? (uint32_t)busy.an_id : 0;
    bool rotates = waited && stream && *last && stream != *last;
    state->rotating += rotates;
    state->roomy += rotates && !busy.fills_the_gpu;
    *last = stream;
}

static enum severity check(const struct site_case *site, struct wording *say)
{
    const struct site_stats *stats = site->stats;
    const struct state *state = stats->state;
    uint64_t repeats = (uint64_t)SHARED_THRESHOLD(say->thresholds, REPEATS);
    if (state->foreign >= repeats) {
        text_add(&say->facts, "a device-wide wait also waits for another thread's stream");
        text_add(&say->fix, "wait for this thread's own stream, with cudaStreamSynchronize");
        say->finding->loss = OVERLAP_GAIN * share_of(state->foreign, stats->calls);
        return SEVERITY_WARNING;
    }
    if (state->rotating >= repeats && state->rotating * 2 >= stats->calls) {
        text_add(&say->facts,
                 "a device-wide wait after each stream's work keeps the streams from overlapping");
        text_add(&say->fix, "issue the work of all streams first, and wait once after that");
        say->finding->loss = OVERLAP_GAIN * share_of(state->roomy, stats->calls);
        return SEVERITY_WARNING;
    }
    if (gpus_take_turns(stats, say->thresholds)) {
        text_add(&say->facts, "a wait after each GPU's work keeps the GPUs from overlapping");
        text_add(&say->fix, "issue the work of all GPUs first, and wait for each after that");
        return SEVERITY_WARNING;
    }
    text_add(&say->facts, "the host waits for the whole device");
    add_pace(&say->facts, site);
    text_add(&say->fix, "a stream keeps its own order, so wait only where the host needs a result");
    return SEVERITY_WARNING;
}

const struct rule device_sync_rule = {
    .name = "device-sync",
    .checks = {CHECK(site, check, .watch = watch, .state_bytes = sizeof(struct state))},
    .summary = "A loop waits for the whole device, where it needs one stream's work or none.",
    .finds = "This rule finds `cudaDeviceSynchronize()` or `torch.cuda.synchronize()` in a loop. "
             "Its gain is the idle time that follows the wait, up to the time for which the host "
             "was blocked. If the call also waits for another thread's stream, or follows the work "
             "of each of several streams in turn, warplint adds half of the blocked time for the "
             "lost overlap, and labels the gain as modelled. It is a warning if the fix would give "
             "back at least the `gain` threshold (5%) of the time in which the loop runs.",
    .why = "The call waits for every stream of every thread, so streams cannot overlap across it. "
           "The GPU then idles until the host launches more work.",
    .fix = "A stream keeps its own order, so wait only where the host needs a result. Issue the "
           "work of all streams first, and wait once. To wait for one stream, use "
           "`cudaStreamSynchronize`, or `stream.synchronize()` in PyTorch. To time kernels, use "
           "events.",
    .quiet =
        "A wait that costs less is a note, such as one after each long step. Calls are counted for "
        "each GPU, so a loop that waits for every GPU in a row counts as one wait. It also stays a "
        "note if the calls are part of set-up; if a library such as cuSOLVER makes them; or if "
        "they come from three or more frames deep in an installed Python package. A running "
        "process logs the warning once the fault has recurred for 2.5 s, and otherwise at exit.",
    .example_glob = "benchmark.py",
};
