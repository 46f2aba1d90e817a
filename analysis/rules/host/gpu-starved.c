#include "analysis/rules/advice.h"
#include "analysis/rules/rule.h"
#include "analysis/run/kernels/owners.h"

static const struct shape {
    const char *where;
    struct advice fix;
    bool gains_by_batch; /* in Python, where such code mostly costs the same for any batch */
} shapes[GAP_SHAPES] = {
    [GAP_BETWEEN_KERNELS] = {"between two launches",
                             {{"launch the next work before this code runs, or move the code to "
                               "another thread or to the GPU",
                               [PYTHON] = "launch the next work before this code runs, or move the "
                                          "code to another process or to the GPU"}},
                             true},
    [GAP_BEFORE_UPLOAD] = {"before each upload",
                           {{"prepare the next input on another thread while the GPU works",
                             [PYTORCH] = "prepare the next batch while the GPU works: give the "
                                         "DataLoader workers (num_workers) or more of them"}},
                           true},
    [GAP_AFTER_DOWNLOAD] =
        {"after each download",
         {{"hand the data to another thread and go on launching, or do this less often",
           [PYTORCH] = "hand the data to a background thread, as "
                       "torch.distributed.checkpoint.async_save does "
                       "for a checkpoint; or do this less often"}}},
    [GAP_ROUND_TRIP] =
        {"between a download and an upload",
         {{"keep the data on the GPU, and do this step in a kernel",
           [PYTHON] =
               "keep the data on the GPU: do this step with the framework's own GPU operations"}}},
    [GAP_IN_GLOO] = {"in a gloo collective, which goes through the host's memory",
                     {{"use the nccl backend for tensors on the GPU"}}},
};

static enum gap_shape usual_shape(const uint64_t shapes_ns[GAP_SHAPES], uint64_t *total_ns)
{
    enum gap_shape usual = 0;
    for (enum gap_shape shape = 0; shape < GAP_SHAPES; shape++) {
        usual = shapes_ns[shape] > shapes_ns[usual] ? shape : usual;
        *total_ns += shapes_ns[shape];
    }
    return usual;
}

static enum severity check(const struct idle_case *idle, struct wording *say)
{
    const struct claim *claim = idle->claim;
    uint64_t total_ns = 0;
    const struct shape *chosen = &shapes[usual_shape(idle->line->tally.gaps.shapes_ns, &total_ns)];
    uint64_t count =
        longer((idle->line->tally.gaps.parts + PARTS_OF_A_GAP / 2) / PARTS_OF_A_GAP, 1);
    if (!total_ns)
        return SEVERITY_NONE;
    text_addf(&say->facts, "the GPU waits about %s for the host's own code %s",
              word_duration(total_ns / count).s, chosen->where);
    text_add(&say->cost, "the GPU has nothing to do meanwhile");
    text_add(&say->fix, advice_for(&chosen->fix, idle->run, claim->site));
    if (chosen->gains_by_batch && idle->run->watch.has_python)
        offer_larger_batch(&say->fix, idle->run);
    say->finding->subject = (struct subject){.site = claim->site, claim_from(claim), claim->to};
    say->finding->count = count;
    /* Much of a collective's time may be a wait for another rank, which no backend would save. */
    return chosen == &shapes[GAP_IN_GLOO] ? SEVERITY_NOTE : SEVERITY_WARNING;
}

const struct rule gpu_starved_rule = {
    .name = "gpu-starved",
    .checks = {CHECK(idle, check)},
    .summary = "The GPU idles in every step while the host runs the program's own code.",
    .finds = "This rule finds a loop in which the GPU runs out of work while the host is in your "
             "own code, between two CUDA calls. It names the lines of both calls, and the slow "
             "code lies between them. The gap must be longer than a launch takes to issue: 60 us "
             "in native code, and 1 ms in Python. It is a warning if the fix would give back at "
             "least the `gain` threshold (5%) of the time in which the loop runs.",
    .why = "The GPU can run only what the host has queued. While the host loads a batch, writes a "
           "checkpoint or computes in NumPy, the queue runs dry. Faster kernels then gain nothing.",
    .fix = "Overlap that code with the GPU's work, or remove it. warplint picks its advice by what "
           "lies on either side of the gap.\n"
           "Before an upload, the host is usually preparing input, so give the `DataLoader` "
           "workers with `num_workers`, or use a larger batch. After a large download, it is "
           "usually writing results, so hand them to a background thread, as "
           "`torch.distributed.checkpoint.async_save` does. Between a download and an upload, the "
           "data makes a round trip, so do that step on the GPU instead.",
    .quiet =
        "The rule stays quiet about start-up and compilation, about a pause that does not recur, "
        "and about gaps that cost under 1%. It also stays quiet while the host sleeps, as a server "
        "does between requests. A host that waits for a processor, or for another of its threads "
        "that works, is not asleep. Nor is one that trains a model, which warplint "
        "tells from a library's backward and optimiser kernels: a sleep of under 3 s is then taken "
        "for a "
        "wait for data.\n"
        "The time in a gloo collective is a note. Idle time that an earlier wait has caused is "
        "left to the rule about that wait. A running "
        "process logs the warning once the gap has recurred for 2.5 s, and otherwise at exit.",
    .example_glob = "train.py:36",
};
