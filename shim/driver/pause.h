/*
 * Keeps the helper's own driver calls apart from the host's calls that would make them unsafe. Each
 * side first says what it is about to do, and then looks at the other, so one of them always sees.
 */
#pragma once

#include "shim/driver/call.h"

/* The helper makes no driver call between these two, which bracket whatever can end a context. */
void pause_helper(void);
void resume_helper(void);
/* From a thread that has just started CUDA. */
void pause_helper_at_exit(void);
/* After the host has made the stream unsafe to query. NULL stands for every stream. */
void await_query_of(CUstream stream);

/* The helper's. False while it is paused; either way, helper_calls_end must follow. */
bool helper_calls_begin(void);
bool helper_is_paused(void);
void helper_calls_end(void);
/* Before it checks that the stream is safe to query, and with NULL afterwards. */
void helper_will_query(CUstream stream);

/* The same for the thread that reads NVML, which needs no context, and so pauses only at exit. */
bool reader_calls_begin(void);
void reader_calls_end(void);

void pause_after_fork(void);
