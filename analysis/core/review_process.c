/* The rules about a process as a whole, and the last word on the stream rules. */
#include <inttypes.h>

#include "analysis/core/review.h"

enum {
    FLOOD_LAUNCHES = 2000,
    TINY_KERNEL_NS = 10000,
    /* Either of these settles a stream finding before the run is over. */
    CONVINCING_WINDOWS = 3,
    CONVINCING_NS = 50000000,
};

static const struct example nowhere;

static const struct kernel *most_launched(const struct ledger *ledger)
{
    const struct kernel *most = ledger->kernels;
    for (const struct kernel *kernel = most; kernel; kernel = kernel->next)
        most = kernel->runs[RAN_DIRECTLY] > most->runs[RAN_DIRECTLY] ? kernel : most;
    return most;
}

static void check_launch_bound(const struct review *review)
{
    struct ledger *ledger = review->ledger;
    uint64_t timed = ledger->timed_launches;
    const struct kernel *most = most_launched(ledger);
    if (!most || ledger->flood_launches < FLOOD_LAUNCHES || timed * 2 < ledger->launches)
        return;
    uint64_t host_ns = ledger->flood_ns / ledger->flood_launches;
    uint64_t gpu_ns = (uint64_t)(ledger->gpu_ns / (double)timed);
    if (gpu_ns >= TINY_KERNEL_NS || gpu_ns * 2 > host_ns)
        return;
    uint64_t span = ledger->last_launch_at - ledger->first_launch_at;
    bool costly = ledger->flood_ns * 4 >= span && ledger->graph_kernels < ledger->launches &&
                  (review->last || ledger->flood_ns >= LASTING_NS);
    struct verdict verdict;
    struct wording say =
        verdict_start(&verdict, RULE_LAUNCH_BOUND, costly ? SEVERITY_WARNING : SEVERITY_NOTE);
    text_addf(&say.facts,
              "%" PRIu64
              " launches came %s apart on average, and a kernel runs for about %s (sampled)",
              ledger->flood_launches, word_duration(host_ns).s, word_duration(gpu_ns).s);
    text_add(&say.cost, "the GPU spends most of that time waiting for the host");
    text_add(&say.fix,
             "capture the loop in a CUDA graph, fuse small kernels, or use a larger batch");
    findings_restate(&ledger->findings, &verdict, NULL, &(struct example){.site = most->site},
                     ledger->flood_launches, (host_ns - gpu_ns) * ledger->flood_launches);
}

static void check_blocking_launches(struct ledger *ledger)
{
    if (!ledger->setup.blocking_launches || !ledger->launches)
        return;
    struct verdict verdict;
    struct wording say = verdict_start(&verdict, RULE_BLOCKING_LAUNCHES, SEVERITY_WARNING);
    text_add(&say.facts, "CUDA_LAUNCH_BLOCKING is set, so every launch waits for its kernel");
    text_add(&say.cost, "the host and the GPU take turns, and no two streams overlap");
    text_add(&say.fix, "unset CUDA_LAUNCH_BLOCKING; it is for debugging");
    findings_restate(&ledger->findings, &verdict, NULL, &nowhere, ledger->launches, 0);
}

void review_late_setting(struct ledger *ledger, int wanted)
{
    struct verdict verdict;
    struct wording say = verdict_start(&verdict, RULE_LATE_CONNECTION_SETTING, SEVERITY_WARNING);
    text_addf(&say.facts, "CUDA_DEVICE_MAX_CONNECTIONS was set to %d after CUDA had started",
              wanted);
    text_addf(&say.cost, "it has no effect in this process, which keeps %d",
              ledger->setup.connections);
    text_add(&say.fix,
             "set it in the job's environment, or before the first import or call that uses CUDA");
    findings_restate(&ledger->findings, &verdict, NULL, &nowhere, 1, 0);
}

/* Said only while no window has shown anything more definite. */
static void check_sharing(struct ledger *ledger)
{
    if (!ledger->streams.shared_issues)
        return;
    struct verdict verdict;
    struct wording say = verdict_start(&verdict, RULE_QUEUE_OVERSUBSCRIPTION, SEVERITY_NOTE);
    text_addf(&say.facts, "busy streams share the %s (modelled)",
              word_count((uint64_t)ledger->setup.connections, "connection", "connections").s);
    text_add(&say.cost, ledger->window.watched_ns
                            ? "none seen: no work waited behind another stream's"
                            : "not checked, since no work was watched");
    text_add(&say.fix, "none needed while sharing is harmless; `warplint tune` measures it");
    struct finding *finding = findings_raise(&ledger->findings, &verdict, NULL, 0, &nowhere);
    if (finding && !finding->proposed)
        findings_restate(&ledger->findings, &verdict, NULL, &nowhere, ledger->streams.shared_issues,
                         0);
}

static void settle_stream_findings(const struct review *review)
{
    struct ledger *ledger = review->ledger;
    for (struct finding *finding = ledger->findings.table; finding; finding = finding->hh.next) {
        bool convincing = review->last || finding->windows >= CONVINCING_WINDOWS ||
                          finding->time_ns >= CONVINCING_NS;
        /* An urgent stream's delay matters however little it adds to the whole. */
        bool costly = finding->verdict.rule == RULE_PRIORITY_INVERSION ||
                      finding->time_ns * 100 >=
                          ledger->window.watched_ns * (uint64_t)review->thresholds->gain;
        if (finding->windows && finding->proposed == SEVERITY_WARNING && convincing && costly)
            findings_promote(&ledger->findings, finding);
    }
}

void review_process(const struct review *review)
{
    check_launch_bound(review);
    check_blocking_launches(review->ledger);
    check_sharing(review->ledger);
    settle_stream_findings(review);
}
