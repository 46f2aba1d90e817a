#include <inttypes.h>

#include "analysis/rules/rule.h"

static enum severity check(const struct process_case *process, struct wording *say)
{
    const struct full_queues *full = &process->run->full_queues;
    struct verdict verdict = judge_model(process->judge, full->lost_ns, 0);
    bool has_lasted = working_ns(&process->judge->totals) >= LASTING_NS && full->count >= 2;
    if (!full->lost_ns || !(process->judge->is_over || has_lasted))
        return SEVERITY_NONE;
    const char *other = full->starves_a_gpu ? "GPU" : "stream";
    text_addf(&say->facts,
              "one thread gives a stream %" PRIu64 " launches in a row, and blocks once the queue "
              "is full, while the next %s has nothing to do",
              full->longest_run, other);
    text_addf(&say->cost, "launches blocked the host for %s (modelled)",
              word_duration(full->blocked_ns).s);
    text_addf(&say->fix,
              "launch into the %ss in turn, a few hundred kernels at a time; or give each %s its "
              "own thread, or a graph",
              other, other);
    say->finding->subject.site = full->site;
    say->finding->count = full->count;
    say->finding->time_ns = full->lost_ns;
    say->finding->gain = verdict.gain;
    return verdict.severity;
}

const struct rule launch_queue_full_rule = {
    .name = "launch-queue-full",
    .checks = {CHECK(process, check)},
    .needs_gain = true,
    .summary = "The host blocks in a launch because a stream's queue is full, while another stream "
               "or GPU has nothing to do.",
    .finds = "This rule finds a thread that gives one stream over 1,024 launches in a row, faster "
             "than the GPU runs them, and then turns to another stream or GPU without waiting. Its "
             "gain is the time for which the thread was blocked, as far as the second stream has "
             "work that could have run meanwhile. It is a warning if that is at least the `gain` "
             "threshold (5%) of the time in which the program works.",
    .why = "A launch usually returns at once, but a stream's queue holds only about a thousand. "
           "After that, each launch waits for a kernel to end. So the second stream gets its work "
           "only when the first has nearly finished, and the two hardly overlap.",
    .fix = "Launch into the streams in turn, at most a few hundred kernels at a time. Or give each "
           "stream or GPU its own thread, or capture each one's launches in a graph, which takes "
           "one place in the queue.",
    .quiet = "A host that merely runs ahead of a busy GPU loses nothing, and gets no finding. Nor "
             "does one whose second stream has to wait for the first, through an event or the "
             "legacy default stream. On one GPU, the kernels of both streams must each leave half "
             "of it free, since they could not overlap otherwise.",
    .example_glob = "pipeline.cu:61",
};
