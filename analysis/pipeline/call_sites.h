/* Runs the rules about waits, and keeps set-up and other people's calls from being warnings. */
#pragma once

#include "analysis/pipeline/linter.h"

/* For a wait that has a site, before the run takes it in. */
void watch_wait(struct linter *linter, const struct event *event, unsigned thread);
/* The same, for another list of statistics. `copy` is the thread's last. */
void watch_wait_into(struct site_stats **newest, const struct linter *linter,
                     const struct event *event, unsigned thread, const struct last_copy *copy);
void judge_call_sites(struct linter *linter);
