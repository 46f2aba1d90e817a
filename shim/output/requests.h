/* A thread of the host asks for the findings so far, and the helper answers. */
#pragma once

#include "shim/output/output.h"

struct request;

/* NULL if memory is short, or the helper has yet to get round to a request that was given up. */
struct request *request_make(struct query query);
/* Waits for a bounded time, and ends the request. The answer is the caller's to free, or NULL. */
char *request_await(struct request *request, uint64_t patience_ns);
/* For whoever may call output_update. */
void requests_answer(void);
void requests_after_fork(void);
