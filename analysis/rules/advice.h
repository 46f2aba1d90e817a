/* Advice that fits the program: in its own framework's words, and within its memory. */
#pragma once

#include "analysis/run/run.h"

/* One piece of advice. A missing form falls back to that for any Python, and that to the native. */
struct advice {
    const char *in[FRAMEWORKS];
};

/* The one in whose words to speak of a call. `site` may be NULL. */
enum framework framework_for(const struct run *run, const struct site *site);
const char *advice_for(const struct advice *advice, const struct run *run, const struct site *site);
#define ADVICE(run, site, ...) advice_for(&(struct advice){{__VA_ARGS__}}, run, site)

/* As Python's frameworks do, which swap the operands for cuBLAS. */
static inline bool stores_by_rows(const struct run *run)
{
    return framework_for(run, NULL) != NATIVE;
}

/* False if memory has run out, is growing, or is over half full. */
bool has_room_for_larger_batch(const struct run *run);
/* Adds ", or use a larger batch" if there is room for one. */
void offer_larger_batch(struct text *fix, const struct run *run);
void add_leak_fix(struct text *fix, const struct run *run, const struct stock *stock);

/* In bytes; 0 if the process has no context on that GPU. */
uint64_t memory_of_gpu(const struct run *run, int ordinal);
struct trend stock_trend(const struct run *run, const struct stock *stock);
