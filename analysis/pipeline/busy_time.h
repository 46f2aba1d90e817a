/* Shows the rules what the busy time is for, and weighs what they object to. */
#pragma once

#include "analysis/pipeline/linter.h"

/* The early rules come first, with each group's `unclaimed` set. */
void judge_busy_time(struct linter *linter, bool late_rules);
/* The one that makes the waits at this site, if its own finding speaks for them. */
enum debug_mode debug_mode_at(const struct linter *linter, const struct site *site);
