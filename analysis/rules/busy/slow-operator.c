#include "analysis/base/pattern.h"
#include "analysis/base/short_names.h"
#include "analysis/rules/busy_words.h"

/* The counters are means over all kernels, so they say little about one that has less. */
#define LEAST_SHARE 0.5
#define FAR_FROM_LIMIT 0.2
/* With no known fix, nothing says how fast it could be, so the gain is a guess on the low side. */
#define MODELLED_LOSS 0.5
/* Short kernels spend their time starting and ending, and no counter shows that. */
#define SHORTEST_KERNEL_NS 50e3
#define FEW_SMS 0.5

static const struct limit {
    enum counter counter;
    const char *words;
} limits[] = {
    {COUNTER_DRAM, "memory bandwidth"}, {COUNTER_TENSOR_CORES, "tensor cores"},
    {COUNTER_FP64, "fp64 units"},       {COUNTER_FP32, "fp32 units"},
    {COUNTER_FP16, "fp16 units"},       {COUNTER_INTEGER, "integer units"},
};

static const struct known_fix {
    const char *operators, *fix;
} known_fixes[] = {
    {"IndexBackward0", "use torch.index_select or F.embedding in place of x[indices], whose "
                       "gradient adds up equal indices one by one"},
    {"aten::index_put{,_}", "use index_add_ in place of index_put_ with accumulate=True, which "
                            "adds up equal indices one by one"},
};

/* The user's own kernels have the rules about launches and code, which can say what to change. */
static uint64_t key_of(const struct busy_part *part)
{
    const struct kernel *kernel = part->group ? part->group->configuration->key.kernel : NULL;
    if (!kernel || !kernel->owner || is_collective(kernel) || kernel->has_hung)
        return 0;
    return (uintptr_t)name_of_use(part->use);
}

/* The most that the counter can be while the operator runs: that is, if it is 0 at other times. */
static double at_most(const struct counters *counters, enum counter counter, double share)
{
    return counters->means[counter] / (counters->means[COUNTER_ACTIVE] * share);
}

static const struct limit *nearest_limit(const struct counters *counters)
{
    const struct limit *nearest = limits;
    for (const struct limit *limit = limits; limit < limits + COUNT_OF(limits); limit++)
        if (counters->means[limit->counter] > counters->means[nearest->counter])
            nearest = limit;
    return nearest;
}

static bool is_explained(const struct busy_sum *sum)
{
    double left_ns = 0;
    FOR_EACH_PART (part, sum)
        left_ns += part->ns * part->group->unclaimed;
    return left_ns < sum->ns * 0.9;
}

static const char *known_fix_of(const struct use *use)
{
    for (size_t i = 0; i < COUNT_OF(known_fixes); i++)
        if (use->operator_name && matches_whole(known_fixes[i].operators, use->operator_name))
            return known_fixes[i].fix;
    return NULL;
}

static const char *general_fix(double sms)
{
    return sms < FEW_SMS ? "give each call more independent work, such as a batch, so that it can "
                           "use the other SMs"
                         : "none is known; try another operator, type or memory layout for the "
                           "same result";
}

static enum severity check(const struct busy_case *busy, struct wording *say)
{
    const struct busy_sum *sum = busy->sum;
    const struct use *use = sum->parts->use;
    const struct gpu_watch *gpu = busy->run->watch.gpus[gpu_of_group(sum->parts->group)->ordinal];
    double share = sum->ns / busy->run->gpu_ns;
    if (!gpu || gpu->counters.means[COUNTER_ACTIVE] <= 0 || share < LEAST_SHARE ||
        sum->parts->ns < SHORTEST_KERNEL_NS * sum->parts->launches || is_explained(sum))
        return SEVERITY_NONE;
    const struct limit *limit = nearest_limit(&gpu->counters);
    double used = at_most(&gpu->counters, limit->counter, share);
    double sms = at_most(&gpu->counters, COUNTER_SMS_BUSY, share);
    if (used >= FAR_FROM_LIMIT)
        return SEVERITY_NONE;
    const char *known_fix = known_fix_of(use);
    FOR_EACH_PART (part, sum)
        part->loss = known_fix ? 1 - used : MODELLED_LOSS;
    name_add_short(&say->facts, name_of_use(use));
    text_addf(&say->facts, " is far from every limit of the GPU: it uses at most %d%% of the %s",
              (int)(used * 100) + 1, limit->words);
    if (sms < FEW_SMS)
        text_addf(&say->facts, ", and %d%% of the SMs", (int)(sms * 100) + 1);
    add_within(&say->facts, use);
    add_share_of_time(&say->cost, "it takes", busy);
    text_add(&say->fix, known_fix ? known_fix : general_fix(sms));
    return SEVERITY_WARNING;
}

const struct rule slow_operator_rule = {
    .name = "slow-operator",
    .checks = {CHECK(busy, check, .key_of = key_of, .is_once = true, .is_late = true)},
    .needs_gain = true,
    .summary = "One operator holds most of the time, and is far from every limit of the GPU.",
    .finds =
        "This rule finds a library's operator or kernel that holds half of the GPU's time or "
        "more. It warns if the device's counters show that it uses under a fifth of the "
        "memory bandwidth, of the tensor cores, and of the fp64, fp32, fp16 and integer "
        "units. With a known fix, the gain is the time above that at the nearest of those limits. "
        "Otherwise nothing tells how fast it could be, and the gain is taken as half of its time.",
    .why = "A kernel that is near none of the limits is waiting: it has too few blocks for the "
           "SMs, its threads queue for one address, or it works through its input in order. "
           "Libraries often have such a slow path for unusual shapes, layouts and types.",
    .fix = "If it uses few SMs, give each call more independent work. If it is the gradient of "
           "`x[indices]`, use `torch.index_select` or `F.embedding`. Otherwise the finding says "
           "that it knows no fix, and its line is the place to try another formulation.",
    .quiet =
        "The rule needs NVML's counters, which Hopper and later GPUs have, and a second or two "
        "of work. It stays quiet about kernels of under 50 us, about your own kernels and "
        "NCCL's, and about time that another finding explains.",
    .example_glob = "model.py:88",
};
