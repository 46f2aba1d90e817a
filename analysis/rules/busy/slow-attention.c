#include "analysis/rules/busy_words.h"

/* What fused attention reaches of the peak rate: 0.5 in fp32 on Hopper, and less in 16 bits. */
#define OF_PEAK_RATE 0.4
#define MOST_LOSS 0.9
#define MATH_PATH "aten::_scaled_dot_product_attention_math"

enum {
    /* Below this, the scores are no larger than the queries and keys. */
    SHORTEST_SEQUENCE = 64
};

static bool is_batched(const struct use *use)
{
    return use->key.product && use->key.product->key.shape.batch > 1;
}

/* The math path's gradient has no such operator on its stack, but is tied to the same function. */
static uint64_t key_of(const struct busy_part *part)
{
    const struct use *use = part->use;
    return use->operator_name && (is_batched(use) || !use->key.product)
               ? key_of_function(use->place)
               : 0;
}

struct attention {
    const struct use *scores, *values; /* its two products */
    bool is_math_path, repeats_heads, casts;
};

/* The second product sums over the keys, which are one side of the first one's result. */
static bool are_a_pair(const struct use *scores, const struct use *values)
{
    const struct shape *first = &scores->key.product->key.shape;
    const struct shape *second = &values->key.product->key.shape;
    return (scores->key.stack != values->key.stack || scores->key.product != values->key.product) &&
           scores->place->key.line <= values->place->key.line && first->batch == second->batch &&
           shorter(first->m, first->n) >= longer(SHORTEST_SEQUENCE, first->k) &&
           first->m == second->k && first->n == second->n;
}

static bool is_forward_product(const struct use *use)
{
    return is_batched(use) && use->phase != PHASE_BACKWARD;
}

/* A gradient's kernels may be tied to the function and to none of its lines, so all of them count.
 */
static bool is_within(const struct attention *found, const struct use *use)
{
    uint64_t line = use->place->key.line;
    if (use->phase == PHASE_BACKWARD)
        return use_has_operator(use, "{Bmm,Baddbmm,Softmax,SafeSoftmax}Backward#");
    return found->is_math_path
               ? use_has_operator(use, MATH_PATH)
               : line >= found->scores->place->key.line && line <= found->values->place->key.line;
}

static bool has_softmax(const struct busy_sum *sum, struct attention *found)
{
    bool has = false;
    FOR_EACH_PART (part, sum) {
        if (part->use->phase == PHASE_BACKWARD || !is_within(found, part->use))
            continue;
        has |= use_has_operator(part->use, "aten::{,_,_safe_}softmax");
        found->repeats_heads |= use_has_operator(part->use, "aten::repeat_interleave");
        found->casts |= found->is_math_path && use_has_operator(part->use, "aten::_to_copy");
    }
    return has;
}

static struct attention attention_in(const struct busy_sum *sum)
{
    FOR_EACH_PART (first, sum)
        for (size_t i = 0; is_forward_product(first->use) && i < sum->count; i++) {
            const struct use *second = sum->parts[i].use;
            if (!is_forward_product(second) || !are_a_pair(first->use, second))
                continue;
            struct attention found = {first->use, second, use_has_operator(first->use, MATH_PATH)};
            if (has_softmax(sum, &found))
                return found;
        }
    return (struct attention){0};
}

/* No fused kernel uses TF32, and none takes fp64. The math path casts 16 bits to fp32. */
static double loss_of(const struct busy_sum *sum, const struct attention *found)
{
    const struct product *product = found->scores->key.product;
    enum number_format format = found->casts ? IN_BF16 : product->key.shape.format;
    double rate = peak_flop_per_ns(product->key.gpu, format == IN_TF32 ? IN_FP32 : format);
    double ns = 0;
    double flop = 0;
    FOR_EACH_PART (part, sum) {
        bool counts = is_within(found, part->use);
        ns += counts ? part->ns : 0;
        flop += counts ? flop_in(&(struct busy_sum){part, 1}) : 0;
    }
    double loss = rate > 0 && format != IN_FP64 ? 1 - flop / (rate * OF_PEAK_RATE) / ns : 0;
    return loss < MOST_LOSS ? loss : MOST_LOSS;
}

static const char *fix_of(const struct attention *found)
{
    const struct use *use = found->scores;
    if (found->is_math_path && found->repeats_heads)
        return "repeat the keys and values with repeat_interleave in place of enable_gqa=True, or "
               "use 16 bits, so that a fused kernel takes them";
    if (found->is_math_path)
        return "give it what a fused kernel takes: four dimensions, a last one that is contiguous "
               "and a multiple of 8, and no sdpa_kernel(MATH); under "
               "sdpa_kernel(EFFICIENT_ATTENTION), PyTorch warns of what is wrong";
    for (const struct stack *frame = use->key.stack; frame != use->place; frame = frame->key.caller)
        if (strcmp(frame->key.function->is.name, "multi_head_attention_forward") == 0)
            return "pass need_weights=False to nn.MultiheadAttention";
    return strstr(use->place->key.function->is.file, "/transformers/models/")
               ? "load the model with attn_implementation=\"sdpa\", and without output_attentions"
               : "call torch.nn.functional.scaled_dot_product_attention";
}

static enum severity check(const struct busy_case *busy, struct wording *say)
{
    struct attention found = attention_in(busy->sum);
    double loss = found.scores ? loss_of(busy->sum, &found) : 0;
    if (!found.scores || loss <= 0)
        return SEVERITY_NONE;
    FOR_EACH_PART (part, busy->sum)
        part->loss = is_within(&found, part->use) ? loss : 0;
    const struct shape *shape = &found.scores->key.product->key.shape;
    text_addf(&say->facts, "%s builds the whole matrix of scores, %u of %u x %u in %s",
              found.is_math_path ? "scaled_dot_product_attention takes its math path, which"
                                 : "attention is written out, and",
              shape->batch, shape->n, shape->m, number_format_name(shape->format));
    add_within(&say->facts, found.scores);
    text_add(&say->facts,
             found.is_math_path && found.repeats_heads ? "; its heads are grouped" : "");
    add_share_of_time(&say->cost, "its kernels take", busy);
    text_add(&say->fix, fix_of(&found));
    return SEVERITY_WARNING;
}

const struct rule slow_attention_rule = {
    .name = "slow-attention",
    .checks = {CHECK(busy, check, .key_of = key_of)},
    .needs_gain = true,
    .summary =
        "Attention writes its whole matrix of scores to memory, where a fused kernel would not.",
    .finds = "This rule finds a function that launches two batched products with a softmax between "
             "them, where the second sums over the result of the first. That is attention written "
             "by hand, or the math path on which `scaled_dot_product_attention` falls back. The "
             "gain is modelled: it is the time of those kernels and of their gradients, less that "
             "of the same products at 40% of the GPU's peak rate.",
    .why =
        "The scores grow with the square of the sequence's length. Scaling, masking, softmax and "
        "dropout each read and write all of them, so memory sets the pace. A fused kernel keeps "
        "one tile at a time on the chip.",
    .fix = "Call `torch.nn.functional.scaled_dot_product_attention`. In Transformers, load the "
           "model with `attn_implementation=\"sdpa\"`. For `nn.MultiheadAttention`, pass "
           "`need_weights=False`.\n"
           "That function silently takes its math path for inputs that no fused kernel accepts, "
           "such as grouped heads in fp32. To see the reason, call it once under "
           "`torch.nn.attention.sdpa_kernel(SDPBackend.EFFICIENT_ATTENTION)`.",
    .quiet = "The rule stays quiet about sequences of under 64 tokens, about decoding one token at "
             "a time, and about fp64. It needs PyTorch's operators, so it says nothing about JAX "
             "or about compiled code. If you need the scores themselves, suppress the finding.",
    .example_glob = "attention.py",
};
