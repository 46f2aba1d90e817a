/*
 * Shows a running process to the rules, and decides which of their findings cost enough, and last
 * long enough, to be warnings. The log cannot take a warning back, so it waits until it is sure.
 */
#pragma once

#include "analysis/pipeline/linter.h"

void linter_start(struct linter *linter, const struct run_setup *setup,
                  const struct rule_options *options);
/* `thread` is a small number that tells the host's threads apart. */
void linter_add_event(struct linter *linter, const struct event *event, unsigned thread);
/* See run_add_streak. */
size_t linter_add_streak(struct linter *linter, const struct event *first, const struct event *next,
                         size_t most, uint64_t time, unsigned thread);
/* Returns whether it is a new error. */
bool linter_add_attempt(struct linter *linter, const struct attempt *attempt,
                        const struct subject *subject);
void linter_end_window(struct linter *linter, const struct work_end work_ends[WINDOW_MARKERS]);
void linter_judge(struct linter *linter, uint64_t now, bool is_over);
void linter_add_poll(struct linter *linter, int ordinal, const struct poll *poll);
/* The process has had this many page faults that were not for files, while it has managed memory.
 */
void linter_add_faults(struct linter *linter, uint64_t faults, uint64_t at);
void linter_set_counters(struct linter *linter, int ordinal, const struct counters *counters);
/* Makes the call that left this record. */
void linter_play(struct linter *linter, const struct record *record,
                 const struct rule_options *options);
