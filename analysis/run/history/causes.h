/* Where in the run each cause of idle time fell. */
#pragma once

#include "analysis/run/account.h"

/* A cause is known only once its gap has ended. It goes to the earliest time that has none yet. */
void causes_add(struct gpu_account *gpu, enum idle_cause cause, uint64_t ns);

struct causes {
    uint64_t ns[IDLE_CAUSE_COUNT];
};

/* Divides up `idle_ns`, which lie between these times since the GPU's first work. */
struct causes causes_between(const struct gpu_account *gpu, uint64_t from, uint64_t to,
                             uint64_t idle_ns);
