/*
 * The rules whose findings exist only by timing. Each is about a whole process: its site is the
 * worst case that happened to be seen, and says nothing about which finding it is.
 */
#pragma once

#include "analysis/fleet/value.h"

struct timed_rule {
    enum rule rule;
    bool by_streams; /* it comes and goes with the streams; otherwise with the number of launches */
};

/* NULL for a finding of any other rule. */
const struct timed_rule *timed_rule_of(const json_t *finding);
