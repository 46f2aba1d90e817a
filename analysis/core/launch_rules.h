/* The rules that judge a launch by its shape alone. */
#pragma once

#include "analysis/core/launch.h"
#include "analysis/core/rules.h"
#include "analysis/core/thresholds.h"

/* Returns whether `rule` applies to this accepted launch. */
bool launch_check(enum rule rule, const struct fit *fit, uint64_t blocks, struct verdict *verdict);
bool launch_check_with(const struct thresholds *thresholds, enum rule rule, const struct fit *fit,
                       uint64_t blocks, struct verdict *verdict);

/* Limits that the program can set on a kernel, and that matter only to a refusal. */
struct kernel_permits {
    int max_dynamic_shared;
    bool large_clusters;
    bool needs_cluster;
    struct dim required_cluster;
};

/* Names the limit that a launch breaks. Returns false if it breaks none that is known. */
bool launch_check_limits(const struct fit *fit, struct dim grid,
                         const struct kernel_permits *permits, struct verdict *verdict);
/* For a launch outside the capture that its thread has begun. */
void launch_explain_escape(bool on_default_stream, bool ran, struct verdict *verdict);
