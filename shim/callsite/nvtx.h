/*
 * The region or NVTX range that a thread is in; the two share one stack. NVTX serves one tool, the
 * one in NVTX_INJECTION64_PATH, so the shim gets its ranges only if that names it, and can never
 * displace a profiler.
 */
#pragma once

#include <stdbool.h>

enum {
    RANGE_NAME_BYTES = 64
};

/* For the program's own regions. The name may be NULL. */
void nvtx_push(const char *name);
void nvtx_pop(void);
/* The innermost pushed range, or NULL. */
const char *nvtx_current_range(void);
/*
 * For the helper: that of the thread with this id. For a thread that has never been in one, that of
 * the first thread which is in one now. False if there is none.
 */
bool nvtx_range_for(int thread, char name[RANGE_NAME_BYTES]);
void nvtx_after_fork(void);
