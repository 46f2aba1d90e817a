/*
 * Judgement that needs the run so far: whether a finding costs enough, and lasts beyond warm-up, to
 * be a warning. A warning is never taken back, so in a live run the review waits until it is sure.
 */
#pragma once

#include "analysis/core/ledger.h"

/* Set-up and autotuning come in bursts that are shorter than this. */
#define LASTING_NS UINT64_C(2500000000)

struct review {
    struct ledger *ledger;
    const struct thresholds *thresholds;
    uint64_t now;
    bool last; /* the run is over, and waiting will bring nothing more */
};

void ledger_review(struct ledger *ledger, uint64_t now, bool last);

/* CUDA_DEVICE_MAX_CONNECTIONS now says `wanted`, which the driver will never read. */
void review_late_setting(struct ledger *ledger, int wanted);

/* The parts of ledger_review. */
void review_launches(const struct review *review);
void review_habits(const struct review *review);
void review_process(const struct review *review);
