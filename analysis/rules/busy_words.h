/* What the rules about busy time say in the same way. */
#pragma once

#include "analysis/rules/rule.h"

/* "they take 28% of the GPU's time (sampled)", of the parts that have a loss. */
void add_share_of_time(struct text *cost, const char *subject, const struct busy_case *busy);
/* ", in gelu (activations.py:47)"; nothing if that is the user's line itself. */
void add_within(struct text *out, const struct use *use);
