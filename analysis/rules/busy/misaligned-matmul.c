#include "analysis/rules/advice.h"
#include "analysis/rules/busy_words.h"

/* What aligned products reach of the peaks. Large ones in bf16 reach 0.74 on Hopper. */
#define OF_PEAK_RATE 0.6
#define OF_PEAK_BANDWIDTH 0.5
#define SHORTEST_PRODUCT_NS 8000.0

enum {
    /* Tiles are multiples of this, and padding a smaller size to it would multiply the work. */
    PADDING = 64
};

static uint64_t key_of(const struct busy_part *part)
{
    const struct product *product = part->use->key.product;
    const struct shape *shape = product ? &product->key.shape : NULL;
    return shape && needs_tensor_cores(shape->format) && shape->odd_stride >= PADDING &&
                   product->peak_ns > 0
               ? shape->odd_stride
               : 0;
}

static double aligned_ns(const struct product *product)
{
    double bandwidth = peak_bytes_per_ns(product->key.gpu) * OF_PEAK_BANDWIDTH;
    double moving_ns = bandwidth > 0 ? bytes_of(&product->key.shape) / bandwidth : 0;
    double ns = product->peak_ns / OF_PEAK_RATE;
    ns = moving_ns > ns ? moving_ns : ns;
    return ns > SHORTEST_PRODUCT_NS ? ns : SHORTEST_PRODUCT_NS;
}

/* A forward product has the shape that the user knows. */
static const struct use *example_of(const struct busy_sum *sum)
{
    const struct use *example = NULL;
    FOR_EACH_PART (part, sum)
        if (part->loss > 0 &&
            (!example || (example->phase == PHASE_BACKWARD && part->use->phase != PHASE_BACKWARD)))
            example = part->use;
    return example;
}

static void say_fix(const struct busy_case *busy, const struct shape *shape, struct wording *say)
{
    uint32_t odd = shape->odd_stride;
    uint64_t padded = ((uint64_t)odd + PADDING - 1) / PADDING * PADDING;
    if (odd != shape->m && odd != shape->n && odd != shape->k) {
        text_addf(&say->fix,
                  "give the matrix a stride of %lu in place of %u, or copy it to one of its own",
                  (unsigned long)padded, odd);
        return;
    }
    text_addf(
        &say->fix, "pad %u to %lu%s", odd, (unsigned long)padded,
        ADVICE(busy->run, NULL, ", or make that its leading dimension",
               [PYTHON] =
                   ": use that size for the layer or the batch, and ignore the extra outputs"));
}

static enum severity check(const struct busy_case *busy, struct wording *say)
{
    FOR_EACH_PART (part, busy->sum) {
        double ns = time_of_call(busy->sum, part->use->key.product);
        double wanted_ns = aligned_ns(part->use->key.product);
        part->loss = ns >= 2 * wanted_ns ? 1 - wanted_ns / ns : 0;
    }
    const struct use *example = example_of(busy->sum);
    if (!example)
        return SEVERITY_NONE;
    const struct product *product = example->key.product;
    const struct shape *shape = &product->key.shape;
    add_shape_words(&say->facts, shape, stores_by_rows(busy->run));
    text_addf(&say->facts, " runs at %s of %s TFLOP/s",
              word_rate(product->flop / time_of_call(busy->sum, product)).s,
              word_rate(product->flop / product->peak_ns).s);
    add_within(&say->facts, example);
    text_addf(&say->facts, "; %u elements are no multiple of %d bytes, which the fast kernels need",
              shape->odd_stride, ALIGNED_BYTES);
    add_share_of_time(&say->cost, "products with that size take", busy);
    say_fix(busy, shape, say);
    return SEVERITY_WARNING;
}

const struct rule misaligned_matmul_rule = {
    .name = "misaligned-matmul",
    .checks = {CHECK(busy, check, .key_of = key_of)},
    .needs_gain = true,
    .summary = "A matrix product is slow because one of its sizes is not a multiple of 16 bytes.",
    .finds = "This rule reads the sizes of each call to cuBLAS. It finds products on tensor cores "
             "with a leading dimension that is not a multiple of 16 bytes, and that take at least "
             "twice as long as an aligned one would. That time is modelled, at 60% of the GPU's "
             "peak rate or half of its bandwidth, and the difference is the gain. The forward and "
             "backward products of one size are one finding.",
    .why = "The fast kernels load 16 bytes at a time, so every row must start at such a multiple. "
           "Otherwise cuBLAS falls back on kernels that load single elements, which are several "
           "times slower. GPT-2's vocabulary of 50,257 words is the best-known case.",
    .fix = "Pad the size to a multiple of 64. For a vocabulary in Transformers, call "
           "`model.resize_token_embeddings(len(tokenizer), pad_to_multiple_of=64)`. For the length "
           "of a sequence, pad the batch with `pad_to_multiple_of=64`. In C++, it is enough to pad "
           "the leading dimension.",
    .quiet = "The rule stays quiet about sizes under 64, about fp32 and fp64 without tensor cores, "
             "and about a product that is fast all the same. It does not see a misaligned address, "
             "or a product that does not go through a shared cuBLAS.",
    .example_glob = "model.py:41",
};
