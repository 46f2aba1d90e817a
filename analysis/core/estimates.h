/* From sampled durations to each kernel's GPU time, and to where more samples are wanted. */
#pragma once

#include "analysis/core/variants.h"

/* Refreshes every kernel's estimate, the ledger's total, and each shape's credit of samples. */
void estimates_refresh(struct ledger *ledger);
/* Whether so much was timed that a share of that is about a share of the whole. */
static inline bool shares_can_be_given(uint64_t untimed_gap, uint64_t launches)
{
    return untimed_gap <= launches / 3;
}

/* The mean time of one launch; negative if nothing of its shape has been timed. */
double variant_mean_ns(const struct ledger *ledger, const struct variant *variant);
