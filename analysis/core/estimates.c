#include "analysis/core/estimates.h"

enum {
    MOST_EAGER_SAMPLES = 400,
    SAMPLES_AT_A_TIME = 24,
    /* Shorter kernels are lost in the events' own cost, and more samples would not help. */
    WORTH_SAMPLING_NS = 10000,
    /* One kernel's time may well vary this much with its data, but this many kernels' will not. */
    ERRATIC_RATIO = 4,
    ERRATIC_KERNELS = 3,
    MANY_UNTIMED = 100,
};

#define WORTH_SAMPLING_SHARE 0.01
#define WANTED_ERROR 0.04

static double ratio(uint64_t a, uint64_t b)
{
    return a > b ? (double)a / (double)b : (double)b / (double)a;
}

static double mean_of(struct samples samples)
{
    return samples.sum_ns / (double)samples.count;
}

static bool is_erratic(const struct variant *variant)
{
    return variant->brief.count && variant->lengthy.count &&
           mean_of(variant->lengthy) > ERRATIC_RATIO * mean_of(variant->brief);
}

static bool has_erratic_variant(const struct kernel *kernel)
{
    for (const struct shape *shape = kernel->shapes; shape; shape = shape->next)
        for (const struct variant *variant = shape->variants; variant; variant = variant->next)
            if (is_erratic(variant))
                return true;
    return false;
}

static bool gpu_seems_shared(const struct ledger *ledger)
{
    int erratic = 0;
    for (const struct kernel *kernel = ledger->kernels; kernel; kernel = kernel->next)
        erratic += has_erratic_variant(kernel);
    return erratic >= ERRATIC_KERNELS;
}

/* On a shared GPU, a long sample is believed only in the company of others, and of no short one. */
static struct samples believed(const struct ledger *ledger, const struct variant *variant)
{
    struct samples brief = variant->brief;
    struct samples lengthy = variant->lengthy;
    if (ledger->gpu_is_shared && (is_erratic(variant) || lengthy.count == 1))
        return brief;
    return (struct samples){brief.count + lengthy.count, brief.sum_ns + lengthy.sum_ns,
                            brief.sum_of_squares + lengthy.sum_of_squares};
}

/* An untimed size takes the nearest timed one's, scaled by waves: a wave takes as long, full or
 * not. */
double variant_mean_ns(const struct ledger *ledger, const struct variant *variant)
{
    if (believed(ledger, variant).count)
        return mean_of(believed(ledger, variant));
    const struct variant *nearest = NULL;
    for (const struct variant *other = variant->shape->variants; other; other = other->next)
        if (believed(ledger, other).count &&
            (!nearest ||
             ratio(other->blocks, variant->blocks) < ratio(nearest->blocks, variant->blocks)))
            nearest = other;
    if (!nearest)
        return -1;
    double ours = waves_of(&variant->shape->fit, variant->blocks);
    double theirs = waves_of(&variant->shape->fit, nearest->blocks);
    return mean_of(believed(ledger, nearest)) * (ours > 1 ? ours : 1) / (theirs > 1 ? theirs : 1);
}

/* Of the estimated mean. A few samples that happen to agree are not yet believed. */
static double variance_of(struct samples samples, double mean)
{
    double count = samples.count ? (double)samples.count : 1;
    double seen = samples.count ? samples.sum_of_squares / count - mean * mean : 0;
    return (seen + mean * mean / (count * count)) / count;
}

static void estimate_shape(const struct ledger *ledger, struct shape *shape)
{
    struct kernel *kernel = shape->key.kernel;
    shape->estimate = (struct estimate){0};
    for (const struct variant *variant = shape->variants; variant; variant = variant->next) {
        double mean = variant_mean_ns(ledger, variant);
        if (mean < 0)
            return;
        struct samples samples = believed(ledger, variant);
        double launches = (double)variant->launches;
        shape->estimate.samples += samples.count;
        shape->estimate.launches += variant->launches;
        shape->estimate.ns += mean * launches;
        shape->estimate.variance += variance_of(samples, mean) * launches * launches;
    }
    kernel->estimate.samples += shape->estimate.samples;
    kernel->estimate.launches += shape->estimate.launches;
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

/* With no times at all there are no shares to mislead, and a run's last few samples go unread. */
static void note_untimed(struct ledger *ledger)
{
    uint64_t untimed = ledger->launches - ledger->timed_launches;
    bool matters = untimed >= MANY_UNTIMED && untimed * 10 >= ledger->launches;
    ledger->gaps[GAP_UNTIMED] = ledger->timed_launches && matters ? untimed : 0;
}

void estimates_refresh(struct ledger *ledger)
{
    ledger->gpu_is_shared = gpu_seems_shared(ledger);
    ledger->gpu_ns = 0;
    ledger->timed_launches = 0;
    for (struct kernel *kernel = ledger->kernels; kernel; kernel = kernel->next) {
        kernel->estimate = (struct estimate){0};
        for (struct shape *shape = kernel->shapes; shape; shape = shape->next)
            estimate_shape(ledger, shape);
        ledger->gpu_ns += kernel->estimate.ns;
        ledger->timed_launches += kernel->estimate.launches;
    }
    note_untimed(ledger);
    for (struct kernel *kernel = ledger->kernels; kernel; kernel = kernel->next)
        for (struct shape *shape = kernel->shapes; shape; shape = shape->next)
            grant_credit(shape, ledger->gpu_ns);
}
