#include "analysis/base/pattern.h"
#include "analysis/rules/busy_words.h"

/* The rest is for the operands that a fused kernel must still read. */
#define SAVED_BY_FUSING 0.7

enum {
    /* Two operators in a row are in every model, and few would compile a function for them. */
    LEAST_FOLLOWERS = 2
};

/* The frame of a torch.optim class's own step(), or NULL. */
static const struct stack *optimiser_of(const struct use *use)
{
    for (const struct stack *frame = use->key.stack; frame; frame = frame->key.caller)
        if (matches_whole("*/torch/optim/{adam,adamw,sgd}.py", frame->key.function->is.file))
            return frame;
    return NULL;
}

/* The user can compile a function, but not a backward pass that is tied to none. */
static uint64_t key_of(const struct busy_part *part)
{
    const struct use *use = part->use;
    if (!use->key.follows || !use->operator_name || use->debug_mode || !use->place ||
        use->place->key.function->is.kind != FRAME_PYTHON)
        return 0;
    if (use->phase == PHASE_OPTIMISER)
        return optimiser_of(use) && !use_has_operator(use, "aten::_fused_*");
    for (const struct stack *frame = use->key.stack; use->phase == PHASE_BACKWARD && frame;
         frame = frame->key.caller)
        if (frame == use->place)
            return 0;
    return key_of_function(use->place);
}

/* Lists a few, and returns how many different launches there are in all. */
static size_t add_operators(struct text *out, const struct busy_sum *sum)
{
    enum {
        NAMED = 3
    };
    size_t named = 0;
    size_t launches = 0;
    FOR_EACH_PART (part, sum) {
        bool is_new_name = true;
        bool is_new_launch = true;
        for (const struct busy_part *other = sum->parts; other < part && is_new_launch; other++) {
            is_new_name &= other->use->operator_name != part->use->operator_name;
            is_new_launch = other->use->key.stack != part->use->key.stack;
        }
        launches += is_new_launch;
        if (is_new_name && named++ < NAMED)
            text_addf(out, "%s%s", named > 1 ? ", " : "", part->use->operator_name);
    }
    text_add(out, named > NAMED ? " and others" : named == 1 ? "'s kernels" : "");
    return launches;
}

static enum severity check(const struct busy_case *busy, struct wording *say)
{
    const struct use *heaviest = busy->sum->parts->use;
    if (add_operators(&say->facts, busy->sum) < LEAST_FOLLOWERS)
        return SEVERITY_NONE;
    FOR_EACH_PART (part, busy->sum)
        part->loss = SAVED_BY_FUSING;
    text_add(&say->facts, " run one after another, and each passes over memory again");
    add_within(&say->facts, heaviest);
    add_share_of_time(&say->cost, "the kernels that could join the one before them take", busy);
    if (heaviest->phase == PHASE_OPTIMISER)
        text_add(&say->fix, "pass fused=True to the optimiser");
    else if (heaviest->phase)
        text_add(&say->fix,
                 "compile the model or that function with torch.compile, or use a fused operator");
    else
        text_add(&say->fix, "compile that function with torch.compile; for a loop over tensors, "
                            "use one torch._foreach_ operator");
    return SEVERITY_WARNING;
}

const struct rule unfused_operators_rule = {
    .name = "unfused-operators",
    .checks = {CHECK(busy, check, .key_of = key_of, .is_once = true)},
    .needs_gain = true,
    .summary = "Elementwise operators run one after another, where one kernel could do them all.",
    .finds =
        "This rule finds PyTorch's elementwise kernels, casts and copies that directly follow "
        "another such kernel, and adds them up by the function that launches them. It also "
        "finds the passes of Adam and SGD over all parameters. Only the function with the most "
        "time gets a finding. The gain is modelled, as 70% of the time of those kernels.",
    .why = "Such an operator does almost no arithmetic, so its time is that of reading and writing "
           "its tensors. Five of them in a row pass over memory five times, and a fused kernel "
           "passes once.",
    .fix = "Compile the function or the model with `torch.compile`, or call an operator that does "
           "the whole job, such as `F.gelu(x, approximate=\"tanh\")` or `F.rms_norm`. Pass "
           "`fused=True` to an optimiser. Replace a loop over tensors with a `torch._foreach_` "
           "operator.",
    .quiet = "The rule stays quiet about fewer than three operators in a row, and about gradients "
             "that it cannot tie to one function. Kernels of a few microseconds cost the host more "
             "than the GPU, and are the subject of `launch-bound`.",
    .example_glob = "train.py:52",
};
