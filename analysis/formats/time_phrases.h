/* The log's words for time and gains, from the rows of a merged report. */
#pragma once

#include "analysis/merge/value.h"

struct phrase {
    char s[400];
};

struct phrase phrase_headline(const json_t *report);
/* Whom the headline covers; empty if there is only one process. */
struct phrase phrase_coverage(const json_t *report);
/* These take the account of a report, a process or a GPU. */
struct phrase phrase_busy_share(const json_t *time);
struct phrase phrase_busy(const json_t *time);
struct phrase phrase_idle(const json_t *time);
struct phrase phrase_host(const json_t *time);
struct phrase phrase_steps(const json_t *time);
struct phrase phrase_arithmetic(const json_t *time);
/* What a step could take if the report's warnings were fixed; empty if it has no step or no gains.
 */
struct phrase phrase_outlook(const json_t *report);
/* These two are empty if the row has none. */
struct phrase phrase_counters(const json_t *gpu);
struct phrase phrase_gain(const json_t *finding);
/* 0 if the account has no step. */
uint64_t gain_a_step(const json_t *finding, const json_t *time);
/* "rank 3, GPU 0", of a row from times_by_gpu. */
struct phrase phrase_gpu(const json_t *row);
/* Whether the finding lies between two calls that can be told apart. */
bool has_two_places(const json_t *finding);
/* "2027-01-31 03:12:30", in local time. */
struct word word_clock_time(uint64_t epoch_ns);
