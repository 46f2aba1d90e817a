/*
 * How many streams each context has, and how many of them have work. PyTorch creates its streams by
 * the dozen, and uses one or two. Only the start or the end of a stream takes a lock.
 */
#pragma once

#include "shim/process/lifecycle.h"

/* The legacy stream is not counted. */
struct stream_count {
    int live, blocking;
};

void stream_use_start(const struct start *start);
void stream_use_after_fork(void);
void stream_use_start_context(unsigned context, int device);
void stream_use_end_context(CUcontext handle, unsigned context);
/* Green contexts draw on their GPU's connections, so from now on its streams count together. */
void note_green_context(int device);
bool has_had_green_context(int device);

void note_stream_made(struct stream_ref ref, bool blocking);
/* A stream that was not seen being made is counted from here. */
void note_stream_use(struct stream_ref ref);
/* It may be any value that the host has passed. */
void note_stream_end(uintptr_t stream);
/* Whether its creation was seen, and its end has not been. */
bool stream_is_live(struct stream_ref ref);
/* It is live, and its first use has been counted. */
bool stream_was_used(struct stream_ref ref);
struct stream_count streams_of(unsigned context);

/* From the helper, which knows how many of each context's streams have had work lately. */
void set_streams_in_use(const unsigned counts[MAX_CONTEXTS]);
/* Whether there are so many streams that two may share a connection. */
bool streams_are_many(unsigned context);
/* Whether too few of them have work for that, and no new one has come for a moment. */
bool few_streams_are_in_use(unsigned context);
/* Those whose streams in use may share connections with another context's, each counted once. */
unsigned count_newly_sharing_contexts(void);
