/* A merged report's GPU time by operator, by line or by module, and the parts of its step. */
#pragma once

#include "analysis/merge/value.h"

enum busy_view {
    BY_OPERATOR,
    BY_LINE,
    BY_MODULE,
    BY_OPERATOR_AND_LINE,
};

/*
 * A new array of {name, gpu_ns, share, launches, chief, others}, the most time first. `chief` is
 * the row of `operators` that gives it the most, and `others` counts the rest. `member` is the time
 * to add up: gpu_ns or recent_ns.
 */
json_t *busy_sums(const json_t *report, enum busy_view view, const char *member);
/* "train.py:52"; empty if the row of `operators` has no line. */
const char *line_of_operator(const json_t *row);
/* The rows of `products`, the most time first. A new array. */
json_t *products_by_time(const json_t *report);
/*
 * A new array of {name, words, ns, busy_ns} that add up to a step, or without one to the time after
 * start-up. They are a training step's phases if the stacks show those, and else busy and idle
 * time.
 */
json_t *parts_of_step(const json_t *time);
