#include "analysis/rules/advice.h"
#include "analysis/rules/site_stats.h"

static void watch(const struct wait_case *wait)
{
    enum event_kind kind = wait->event->kind;
    if (kind == EVENT_EVENT_SYNC || (kind == EVENT_STREAM_SYNC && !is_part_of_copy(wait)))
        count_call(wait);
}

static enum severity check(const struct site_case *site, struct wording *say)
{
    const struct place *place = &site->stats->site->place;
    text_addf(&say->facts, "the host waits for %s",
              strstr(place->call, "Event") ? "an event" : "a stream");
    add_pace(&say->facts, site);
    if (gpus_take_turns(site->stats, say->thresholds)) {
        text_add(&say->facts, ", so the GPUs work one after another");
        text_add(&say->fix, "issue the work of all GPUs first, and wait for each after that");
        return SEVERITY_WARNING;
    }
    text_add(&say->facts, ", and the GPU then idles until the next launch");
    text_addf(
        &say->fix,
        "wait only where the host needs a result: a stream keeps its own order, and %s orders "
        "two streams",
        ADVICE(site->run, site->stats->site,
               "cudaStreamWaitEvent", [PYTHON] = "a stream's wait for an event",
               [PYTORCH] = "stream.wait_event()", [CUPY] = "stream.wait_event()"));
    return SEVERITY_WARNING;
}

const struct rule stream_sync_rule = {
    .name = "stream-sync",
    .checks = {CHECK(site, check, .watch = watch)},
    .needs_gain = true,
    .summary = "A loop waits for a stream or an event, and that leaves the GPU idle.",
    .finds =
        "This rule finds `cudaStreamSynchronize` or `cudaEventSynchronize` in a loop, or the "
        "`synchronize()` of a stream or an event in Python. Its gain is the idle time that follows "
        "the wait, up to the time for which the host was blocked. It is a warning if the fix would "
        "give back at least the `gain` threshold (5%) of the time in which the loop runs.",
    .why = "The host normally queues work ahead of the GPU. A wait for the latest work empties "
           "that queue, so the GPU idles while the host wakes up, runs its own code and launches "
           "again. Time in which the host is blocked is not lost, because the GPU is working then. "
           "The loss is what comes after it.",
    .fix = "A stream keeps its own order, so remove waits that only separate its kernels. To order "
           "two streams, record an event in one and make the other wait for it with "
           "`cudaStreamWaitEvent`, which does not block the host. If the host needs a result, "
           "launch the next step first and then wait for the event of the step before.",
    .quiet = "A wait that costs under 1% gets no finding, such as one after each long kernel, and "
             "one that costs less than the threshold is a note. A wait that only completes a "
             "read-back is left to `hidden-sync`. It also stays a note if the calls are part of "
             "set-up; if a library such as cuSOLVER makes them; or if they come from three or more "
             "frames deep in an installed Python package. A running process logs the warning once "
             "the fault has recurred for 2.5 s, and otherwise at exit.",
    .example_glob = "solver.cu:88",
};
