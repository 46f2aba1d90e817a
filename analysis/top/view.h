/* A job at one moment, as the rows that `top` shows. All slow work is done in making it. */
#pragma once

#include "analysis/top/files.h"

/*
 * A new merged report, whose `time` covers the last seconds of the ranks that are running. Its
 * `processes` have their states, and each has its own `report`. It also has `causes`, `lines`,
 * `unreadable` and the latest `stalls`. A row that can be opened has an `id`, which outlasts the
 * view.
 */
json_t *view_of(struct report_files *files);
/* A new list, with a {kind, words, share} for each part of an account, the largest first. */
json_t *causes_of(const json_t *time);
