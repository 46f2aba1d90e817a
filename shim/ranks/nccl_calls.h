/* Tells the run of a call of NCCL, which then goes on to launch its kernel as it would anyway. */
#pragma once

#include "shim/ranks/communicators.h"

struct nccl_call {
    const char *name;
    const void *caller;
    enum collective_kind kind;
    const void *buffer;
    size_t count;
    int type; /* ncclDataType_t */
    void *key;
    /* Asks NCCL, which is done once for each communicator. False if it does not answer. */
    bool (*describe)(void *key, const void *caller, int *size, int *rank);
};

/* Returns false for a call that NCCL makes of itself, or that cannot be recorded. */
bool nccl_call_begin(const struct nccl_call *call);
/* Only if that returned true. */
void nccl_call_end(void);
