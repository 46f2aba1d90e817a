#include "analysis/run/busy/products.h"

/* The leading bits of a size, which keep it within a sixteenth. */
static uint32_t rounded(uint32_t size)
{
    int dropped = size < 16 ? 0 : 28 - __builtin_clz(size);
    return (uint32_t)shorter(((uint64_t)size + (1U << dropped >> 1)) >> dropped << dropped,
                             UINT32_MAX);
}

static struct product *add_product(struct busy *busy, struct product_key key)
{
    struct product *product = calloc(1, sizeof(*product));
    if (!product)
        return NULL;
    double rate = peak_flop_per_ns(key.gpu, key.shape.format);
    product->key = key;
    product->flop = flop_of(&key.shape);
    product->peak_ns = rate > 0 ? product->flop / rate : 0;
    HASH_ADD_KEY(busy->products, product);
    return unless_unlisted(product, HASH_HOLDS(product));
}

/* A program with ever new sizes fills half of the table, and then sizes that are alike share a row.
 */
static struct product *product_of(struct busy *busy, struct product_key key)
{
    struct product *product;
    HASH_FIND_KEY(busy->products, &key, product);
    if (!product && HASH_COUNT(busy->products) >= MAX_PRODUCTS / 2) {
        uint32_t *sizes[] = {&key.shape.m, &key.shape.n, &key.shape.k, &key.shape.batch};
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            *sizes[i] = rounded(*sizes[i]);
        key.shape.odd_stride = 0;
        HASH_FIND_KEY(busy->products, &key, product);
    }
    return product || HASH_COUNT(busy->products) == MAX_PRODUCTS ? product : add_product(busy, key);
}

static void begin(struct run *run, const struct event *event, struct launcher *launcher)
{
    const struct context *context = run->streams.contexts[event->context];
    launcher->product =
        context ? product_of(&run->busy, (struct product_key){event->shape, context->gpu}) : NULL;
    launcher->leads = true;
    run->gaps[GAP_PRODUCTS_FULL] += !launcher->product;
}

bool products_add_event(struct run *run, const struct event *event, struct launcher *launcher)
{
    if (event->kind == EVENT_PRODUCT)
        begin(run, event, launcher);
    else if (event->kind == EVENT_PRODUCT_END)
        launcher->product = NULL;
    else
        return false;
    return true;
}

void products_count(struct run *run, struct product *product, uint64_t calls)
{
    product->calls += calls;
    run->busy.flop += product->flop * (double)calls;
    run->busy.peak_ns[product->key.gpu->ordinal] += product->peak_ns * (double)calls;
}

void add_shape_words(struct text *out, const struct shape *shape, bool by_rows)
{
    if (shape->batch > 1)
        text_addf(out, "%u of ", shape->batch);
    text_addf(out, "%u x %u x %u in %s%s", by_rows ? shape->n : shape->m,
              by_rows ? shape->m : shape->n, shape->k, shape->is_complex ? "complex " : "",
              number_format_name(shape->format));
}

struct word word_rate(double flop_per_ns)
{
    return word_decimal(flop_per_ns / 1e3, flop_per_ns < 10e3);
}

uint64_t products_peak_ns(const struct run *run)
{
    double ns = 0;
    for (int i = 0; i < run->account.gpu_limit; i++)
        ns += run->account.gpus[i] ? run->busy.peak_ns[i] * run->account.gpus[i]->weight : 0;
    return (uint64_t)ns;
}
