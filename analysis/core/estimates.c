#include "analysis/core/estimates.h"

enum {
    MOST_EAGER_SAMPLES = 400,
    SAMPLES_AT_A_TIME = 24,
    /* Shorter kernels are lost in the events' own cost, and more samples would not help. */
    WORTH_SAMPLING_NS = 10000,
};

#define WORTH_SAMPLING_SHARE 0.01
#define WANTED_ERROR 0.04

static double ratio(uint64_t a, uint64_t b)
{
    return a > b ? (double)a / (double)b : (double)b / (double)a;
}

/* An untimed size takes the nearest timed one's, scaled by waves: a wave takes as long, full or
 * not. */
double variant_mean_ns(const struct variant *variant)
{
    if (variant->samples)
        return variant->sum_ns / (double)variant->samples;
    const struct variant *nearest = NULL;
    for (const struct variant *other = variant->shape->variants; other; other = other->next)
        if (other->samples && (!nearest || ratio(other->blocks, variant->blocks) <
                                               ratio(nearest->blocks, variant->blocks)))
            nearest = other;
    if (!nearest)
        return -1;
    double ours = waves_of(&variant->shape->fit, variant->blocks);
    double theirs = waves_of(&variant->shape->fit, nearest->blocks);
    return nearest->sum_ns / (double)nearest->samples * (ours > 1 ? ours : 1) /
           (theirs > 1 ? theirs : 1);
}

/* Of the variant's estimated total. A few samples that happen to agree are not yet believed. */
static double variance_of(const struct variant *variant, double mean)
{
    double count = variant->samples ? (double)variant->samples : 1;
    double seen = variant->samples ? variant->sum_of_squares / count - mean * mean : 0;
    double spread = seen + mean * mean / (count * count);
    return (double)variant->launches * (double)variant->launches * spread / count;
}

static void estimate_shape(struct shape *shape)
{
    struct kernel *kernel = shape->key.kernel;
    shape->estimate = (struct estimate){0};
    for (const struct variant *variant = shape->variants; variant; variant = variant->next) {
        double mean = variant_mean_ns(variant);
        if (mean < 0)
            return;
        shape->estimate.samples += variant->samples;
        shape->estimate.ns += mean * (double)variant->launches;
        shape->estimate.variance += variance_of(variant, mean);
    }
    kernel->estimate.samples += shape->estimate.samples;
    kernel->estimate.ns += shape->estimate.ns;
}

static void grant_credit(struct shape *shape, double total_ns)
{
    const struct estimate *estimate = &shape->estimate;
    double error = estimate->ns * WANTED_ERROR;
    bool worth_it = estimate->samples < MOST_EAGER_SAMPLES &&
                    estimate->ns >= (double)shape->runs[RAN_DIRECTLY] * WORTH_SAMPLING_NS;
    if (worth_it && estimate->variance > error * error &&
        estimate->ns >= total_ns * WORTH_SAMPLING_SHARE)
        shape->credit = SAMPLES_AT_A_TIME;
    else if (estimate->samples && shape->credit <= 0)
        shape->credit = worth_it ? 0 : NO_CREDIT_TO_COME;
}

void estimates_refresh(struct ledger *ledger)
{
    ledger->gpu_ns = 0;
    for (struct kernel *kernel = ledger->kernels; kernel; kernel = kernel->next) {
        kernel->estimate = (struct estimate){0};
        for (struct shape *shape = kernel->shapes; shape; shape = shape->next)
            estimate_shape(shape);
        ledger->gpu_ns += kernel->estimate.ns;
    }
    for (struct kernel *kernel = ledger->kernels; kernel; kernel = kernel->next)
        for (struct shape *shape = kernel->shapes; shape; shape = shape->next)
            grant_credit(shape, ledger->gpu_ns);
}
