/* Counts matrix products by shape, and their arithmetic by GPU. */
#pragma once

#include "analysis/run/run.h"

enum {
    MAX_PRODUCTS = 4096
};

struct product {
    UT_hash_handle hh;
    struct product_key {
        struct shape shape;
        const struct gpu *gpu;
    } key;
    double flop, peak_ns; /* of one call; the second is 0 if the peak is not known */
    uint64_t calls;
};

/* A thread's launches from an EVENT_PRODUCT to its end are for that product. False for others. */
bool products_add_event(struct run *run, const struct event *event, struct launcher *launcher);
/* The first launch of a call counts its product, so a call that launches nothing counts none. */
void products_count(struct run *run, struct product *product, uint64_t calls);
/* "8192 x 50257 x 768 in bf16": rows, columns and the length of the sums, as Python has them. */
void add_shape_words(struct text *out, const struct shape *shape, bool by_rows);
/* In TFLOP/s. */
struct word word_rate(double flop_per_ns);
/* The GPUs' mean time for their products at their peak rates. */
uint64_t products_peak_ns(const struct run *run);
