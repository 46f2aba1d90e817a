/* The rules that judge how work is spread over streams. */
#pragma once

#include "analysis/core/ledger.h"

/* Gives a launch its connection, and checks what it queues behind. */
void stream_issue(struct ledger *ledger, struct stream *stream, const struct event *event);
