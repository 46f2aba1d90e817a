#include "analysis/rules/stream_words.h"

static enum severity check(const struct stream_case *one, struct wording *say)
{
    const struct delays *inverted = &one->delays[DELAY_INVERTED];
    if (!inverted->count)
        return SEVERITY_NONE;
    describe_delay(one, DELAY_INVERTED, say);
    blame_operation(one, inverted->worst.tag, say);
    text_add(&say->facts, ", which has a lower priority but shares its connection");
    text_add(
        &say->cost,
        "the urgent work is late by that much: priority counts only past the connection's queue");
    text_add(&say->fix, one->connections < MAX_CONNECTIONS
                            ? "raise CUDA_DEVICE_MAX_CONNECTIONS to the number of busy streams, or "
                              "issue the urgent work first"
                            : "use fewer streams, or issue the urgent work first");
    say->finding->concern = CONCERN_LATENCY;
    say->finding->time_ns = (uint64_t)(inverted->total_us * 1000);
    return inverted->worst.us >= LEAST_SAVING_US ? SEVERITY_WARNING : SEVERITY_NOTE;
}

const struct rule priority_inversion_rule = {
    .name = "priority-inversion",
    .checks = {CHECK(window, check)},
    .summary =
        "Work of a high-priority stream waits behind a lower-priority stream on their connection.",
    .finds =
        "CUDA sends all streams' work to the GPU through a few hardware queues, called "
        "connections; there are 8 by default. This rule finds work of a high-priority stream "
        "that waited behind work of a lower-priority stream on the same connection. It is a "
        "warning if one such wait lasted 150 us or more, however little that adds to the whole "
        "run.",
    .why = "A stream's priority decides only among kernels that have already reached the GPU. It "
           "does not reorder a connection's queue, and it does not give the stream a connection of "
           "its own. Once busy streams outnumber the connections, urgent work can be stuck behind "
           "a chain of background kernels.",
    .fix = "Issue the urgent work first, or set `CUDA_DEVICE_MAX_CONNECTIONS` to the number of "
           "busy streams before CUDA starts. The most is 32, so beyond that use fewer streams. "
           "This applies to streams from `cudaStreamCreateWithPriority` and to PyTorch's "
           "`torch.cuda.Stream(priority=-1)` alike.",
    .quiet =
        "A wait of under 150 us is only a note, and one of under 30 us is ignored. warplint "
        "watches short stretches of the run, so it can miss a rare wait. With "
        "`WARPLINT_TIMING=0` the rule is not checked. A running process logs the warning after "
        "three such stretches or 50 ms of lost time, and otherwise at exit.",
    .example_glob = "*",
};
