/* Which of the launch rules' proposals become warnings: by owner, time at stake and persistence. */
#include "analysis/core/estimates.h"
#include "analysis/core/review.h"

/* Long enough for an autotuner to move on from a trial. */
#define TRIAL_NS UINT64_C(500000000)

enum {
    LAUNCHES_AFTER_TRIAL = 10
};

static void add_evidence(const struct ledger *ledger, const struct variant *variant)
{
    double mean = variant->finding_count ? variant_mean_ns(ledger, variant) : -1;
    for (size_t i = 0; mean >= 0 && i < variant->finding_count; i++) {
        struct finding *finding = variant->blames[i].finding;
        if (variant->blames[i].severity < finding->proposed)
            continue;
        finding->timed_launches += variant->launches;
        finding->kernel_ns += mean * (double)variant->launches;
        finding->time_ns += (uint64_t)(mean * (double)variant->launches * variant->blames[i].loss);
    }
}

static void gather_evidence(const struct ledger *ledger)
{
    for (struct finding *finding = ledger->findings.table; finding; finding = finding->hh.next) {
        if (finding->proposed && finding->example.kernel) {
            finding->timed_launches = finding->time_ns = 0;
            finding->kernel_ns = 0;
        }
    }
    for (const struct kernel *kernel = ledger->kernels; kernel; kernel = kernel->next)
        for (const struct shape *shape = kernel->shapes; shape; shape = shape->next)
            for (const struct variant *variant = shape->variants; variant; variant = variant->next)
                add_evidence(ledger, variant);
}

/* The kernel has gone on with other configurations, for longer than it used this one. */
static bool was_a_trial(const struct finding *finding)
{
    uint64_t since = finding->example.kernel->key.symbol->uses - finding->uses_then;
    return since >= LAUNCHES_AFTER_TRIAL && since >= finding->cases;
}

static bool holds_share(const struct review *review, const struct finding *finding, int share)
{
    return finding->kernel_ns * 100 >= review->ledger->gpu_ns * share;
}

/* Idle SMs cost only while a kernel is long, and only if other streams do not fill them. */
static bool idles_the_gpu(const struct review *review, const struct finding *finding)
{
    return finding->timed_launches && !finding->example.kernel->on_several_streams &&
           finding->kernel_ns >=
               1000.0 * review->thresholds->short_kernel_us * (double)finding->timed_launches;
}

/* A share means little if much of the work is in graphs, or could not be timed. */
static bool shares_are_of_the_whole(const struct ledger *ledger)
{
    return (ledger_progress(ledger) - ledger->timed_launches) * 4 <= ledger->timed_launches;
}

/* NCCL keeps to a few SMs on purpose. */
static bool caller_can_act(const struct review *review, const struct finding *finding)
{
    return finding->verdict.rule == RULE_SMALL_GRID &&
           finding->verdict.concern == CONCERN_IDLE_GPU && finding->proposed == SEVERITY_WARNING &&
           idles_the_gpu(review, finding) &&
           holds_share(review, finding, review->thresholds->vendor_share) &&
           shares_are_of_the_whole(review->ledger) &&
           strcmp(finding->example.kernel->owner, "NCCL") != 0;
}

static bool deserves_warning(const struct review *review, const struct finding *finding)
{
    const struct kernel *kernel = finding->example.kernel;
    enum concern concern = finding->verdict.concern;
    if (was_a_trial(finding))
        return false;
    if (concern == CONCERN_SHAPE && !kernel->owner)
        return finding->proposed == SEVERITY_WARNING &&
               (review->last || (finding->cases && review->now >= finding->first_at + TRIAL_NS));
    if (!review->last && finding->last_at - finding->first_at < LASTING_NS &&
        finding->time_ns < LASTING_NS)
        return false;
    if (kernel->owner)
        return caller_can_act(review, finding);
    if (finding->timed_launches && !holds_share(review, finding, review->thresholds->share))
        return false;
    if (concern == CONCERN_SERIAL)
        return idles_the_gpu(review, finding);
    return finding->proposed == SEVERITY_WARNING &&
           (concern != CONCERN_IDLE_GPU || idles_the_gpu(review, finding));
}

static void reword(struct finding *finding)
{
    struct verdict *verdict = &finding->verdict;
    const char *owner = finding->example.kernel->owner;
    if (owner) {
        struct text fix = TEXT_IN(verdict->fix);
        text_addf(&fix,
                  "%s chose this grid from the size of the problem: pass it a larger batch, or "
                  "make independent calls on separate streams",
                  owner);
    } else if (verdict->concern == CONCERN_SERIAL) {
        struct text cost = TEXT_IN(verdict->cost);
        text_add(&cost, "too long for a scalar update: part of one warp works while the GPU idles");
    }
}

void review_launches(const struct review *review)
{
    struct findings *findings = &review->ledger->findings;
    gather_evidence(review->ledger);
    for (struct finding *finding = findings->table; finding; finding = finding->hh.next) {
        if (finding->proposed && finding->example.kernel &&
            finding->verdict.severity == SEVERITY_NOTE && deserves_warning(review, finding)) {
            reword(finding);
            findings_promote(findings, finding);
        }
    }
}
