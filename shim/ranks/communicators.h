/*
 * NCCL's communicators, by their handles. Every rank works out the same id for one from the
 * arguments with which it was made, so the ranks need not talk to each other.
 */
#pragma once

#include "analysis/run/ranks/kinds.h"
#include "shim/driver/call.h"

enum {
    UNIQUE_ID_BYTES = 128,
    CALL_COUNTERS = 128,
};

struct handle {
    void *_Atomic key; /* NULL in a free one */
    uint64_t id;
    unsigned children;
    /* NULL until its first use. NCCL lets only one thread use a communicator at a time. */
    const struct communicator *communicator;
    uint32_t calls[CALL_COUNTERS]; /* by a hash of their kind and size */
};

/* NULL if it is not known. */
struct handle *handle_of(const void *key);
/* NULL if there is no room. An `id` of 0 takes that of the latest child which had no handle yet. */
struct handle *handle_add(void *key, uint64_t id);
void handle_forget(const void *key);

uint64_t id_from_bytes(const void *bytes, size_t length);
/* `choice` tells apart the children that one call makes. `key` is NULL if NCCL gives it later. */
void handle_add_child(const void *parent, uint64_t choice, void *key);
/* For its first use. It leaves the handle as it is if memory is short. */
void handle_describe(struct handle *handle, int size, int rank);
void communicators_after_fork(void);
