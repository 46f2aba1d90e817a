#include "analysis/core/review.h"

#include "analysis/core/estimates.h"

/* A finding is about an image, and counts the kernels launched from it. */
static void review_build(struct ledger *ledger, struct kernel *kernel)
{
    const struct image *image = kernel->image;
    if (!image || kernel->build_reviewed || !kernel->shapes)
        return;
    kernel->build_reviewed = true;
    struct example example = {kernel, kernel->site, kernel->shapes->first_grid,
                              kernel->shapes->key.config.block};
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        struct verdict verdict = {0};
        if (!build_check(rule, &image->build, gpu_version(kernel->key.gpu), &verdict))
            continue;
        if (kernel->owner)
            verdict.severity = SEVERITY_NOTE;
        struct finding *finding = findings_raise(&ledger->findings, &verdict, image, 0, &example);
        if (finding)
            finding->count++;
    }
}

void ledger_review(struct ledger *ledger, uint64_t now, bool last)
{
    struct review review = {ledger, &ledger->setup.thresholds, now, last};
    graphs_settle(ledger, now);
    estimates_refresh(ledger);
    review_launches(&review);
    review_habits(&review);
    review_process(&review);
    for (struct kernel *kernel = ledger->kernels; kernel; kernel = kernel->next)
        review_build(ledger, kernel);
}
