/*
 * Times a few launches of kernels and graphs with a pair of events. It never waits: results are
 * collected on the host's own threads, at later samples and after the host's own waits.
 */
#pragma once

#include "analysis/run/run.h"
#include "shim/process/lifecycle.h"
#include "shim/track/configurations.h"

struct sample;

void sampler_start(const struct start *start);
void sampler_after_fork(void);
/*
 * Counts one launch down, and at 0 starts again from about `next_gap`, which it widens. That is
 * NULL for launches that cannot be timed.
 */
bool sampler_is_due(struct thread *thread, uint16_t *countdown, atomic_uint *next_gap,
                    unsigned context);
/* Ask this first. If it is true, the launch is not due, and the countdown has begun again. */
bool sampler_passes_over(struct thread *thread, uint16_t *countdown,
                         const struct configuration *configuration, uint64_t blocks);
/* Sets the call's ref, if that needs no question about the host's stream. */
bool sampler_knows_stream(struct thread *thread, struct call *call, CUstream stream);
/* The next few launches that leave the warm path are sampled, due or not. */
void sampler_hurry(void);
/* A kernel that runs only once can be timed only before it is known. */
bool sampler_wants_first(unsigned context);

/* NULL if this is no moment for a timing event. The call's ref must be set. */
struct sample *sample_begin(const struct call *call, CUstream stream, bool is_first);
/* For a launch that was due, and got no sample. */
void sampler_retry_soon(uint16_t *countdown);
void sample_end(struct sample *sample, const struct call *call, CUstream stream);
/* For the event of its launch; 0 if `sample` is NULL. */
uint16_t sample_ticket(const struct sample *sample);
/* Ends every sample that was begun, after the event of its launch. */
void sample_file(struct sample *sample, bool is_wanted);
void sampler_collect(struct thread *thread, unsigned context);

/* From the helper, while it may call the driver. It changes when a sample on the stream ends. */
uint64_t sampler_last_ended(struct stream_ref ref);
/* From the helper. Streams that have had no work from `since` on are not in use. */
void sampler_tick(struct run *run, uint64_t since);
void sampler_end_context(CUcontext handle, unsigned context);
