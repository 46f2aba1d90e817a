/* NCCL's calls, which say what its kernels are for. */
#include "shim/intercept/wrap.h"
#include "shim/ranks/nccl_calls.h"
#include "shim/track/threads.h"

enum {
    NCCL_SUCCESS = 0,
    NCCL_IN_PROGRESS = 7,
};

struct unique_id {
    char bytes[UNIQUE_ID_BYTES];
};

static bool describe(void *key, const void *caller, int *size, int *rank)
{
    static struct routed_symbol count = {"ncclCommCount"};
    static struct routed_symbol user_rank = {"ncclCommUserRank"};
    int (*ask_size)(void *, int *) = target_for(&count, caller);
    int (*ask_rank)(void *, int *) = target_for(&user_rank, caller);
    return ask_size && ask_rank && ask_size(key, size) == NCCL_SUCCESS &&
           ask_rank(key, rank) == NCCL_SUCCESS;
}

static bool was_made(int status, void **made)
{
    return (status == NCCL_SUCCESS || status == NCCL_IN_PROGRESS) && made && hot.watching;
}

static void note_made(int status, void **made, const struct unique_id *id)
{
    KEEP_ERRNO;
    if (was_made(status, made) && id)
        handle_add(*made, id_from_bytes(id, sizeof(*id)));
}

/* Unless the call has blocked, another thread of NCCL's may be about to write the handle. */
static void note_child(int status, void **made, const void *parent, uint64_t choice)
{
    KEEP_ERRNO;
    if (was_made(status, made))
        handle_add_child(parent, choice, status == NCCL_SUCCESS ? *made : NULL);
}

#define COLLECTIVE(symbol, kind, parameters, arguments)                                            \
    WRAP(symbol, parameters, arguments,                                                            \
         bool is_noted = nccl_call_begin(&(struct nccl_call){#symbol, caller, COLLECTIVE_##kind,   \
                                                             buffer, count, type, key, describe}), \
         if (is_noted) nccl_call_end())

#include "shim/intercept/nccl.def"
