#include "analysis/run/busy/tensor_loop.h"

#include "analysis/run/busy/parts.h"
#include "analysis/run/kernels/step.h"

/* Of all kernels. */
#define LEAST_SHARE 0.25

enum {
    /* In a step, on tensors of one size. */
    FEWEST_TURNS = 4
};

/* A model's layers repeat their operators too, but each needs the result of the one before. */
static uint64_t key_of(const struct busy_part *part)
{
    const struct use *use = part->use;
    bool is_in_model = use->phase == PHASE_FORWARD || use->phase == PHASE_BACKWARD;
    return use->key.follows && use->operator_name && use->line && use->line == use->place &&
                   !is_in_model && !use_has_operator(use, "aten::_f{oreach,used}_*")
               ? key_of_function(use->line)
               : 0;
}

/* Operators can share a kernel, as `mul` and `mul_` do, and a size may have picks of only one. */
static bool is_same_work(const struct busy_part *a, const struct busy_part *b)
{
    return a->use->key.stack == b->use->key.stack ||
           (a->use->line == b->use->line &&
            a->group->configuration->key.kernel == b->group->configuration->key.kernel);
}

/* With one size, it could as well be a recurrence, whose turns nothing can run together. */
static bool has_another_size(const struct busy_sum *sum, const struct busy_part *part)
{
    FOR_EACH_PART (other, sum)
        if (is_same_work(other, part) && other->group->blocks != part->group->blocks)
            return true;
    return false;
}

static struct tensor_loop loop_in(const struct busy_sum *sum, double steps, double kernels)
{
    struct tensor_loop loop = {0};
    double ns = 0;
    FOR_EACH_PART (part, sum) {
        if (part->launches < FEWEST_TURNS * steps || !has_another_size(sum, part))
            continue;
        loop.line = loop.line ? loop.line : part->use->line;
        loop.share += part->launches / kernels;
        ns += part->ns;
    }
    loop.kernel_ns = loop.line ? ns / (loop.share * kernels) : 0;
    loop.share = loop.share < 1 ? loop.share : 1;
    return loop;
}

void tensor_loop_refresh(struct run *run)
{
    double kernels = (double)run_progress(run);
    struct step step = step_of_run(run);
    struct busy_parts parts =
        step.kernels > 0 ? busy_parts_by(run, key_of) : (struct busy_parts){0};
    struct tensor_loop best = {0};
    for (size_t i = 0; i < parts.sum_count; i++) {
        struct tensor_loop loop = loop_in(&parts.sums[i], kernels / step.kernels, kernels);
        best = loop.share > best.share ? loop : best;
    }
    busy_parts_free(&parts);
    if (best.share >= LEAST_SHARE || (best.line && run->busy.tensor_loop.line))
        run->busy.tensor_loop = best;
}
