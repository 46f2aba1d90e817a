/*
 * The calls of NCCL and MPI. Each is passed on unchanged, and only noted. This file is all
 * that libwarplint-collectives.so has beyond the usual shim.
 *
 * They are exported under the shim's first symbol version, and not as its default. The linker binds
 * a library's reference to such a symbol, but dlsym passes over it. So a program that looks for
 * NCCL or MPI finds just what it would find without the shim, unless it does so by a weak
 * reference.
 */
#include "shim/intercept/routes.h"
#include "shim/os/compiler.h"
#include "shim/ranks/nccl_calls.h"
#include "shim/stacks/mpi_waits.h"
#include "shim/track/threads.h"

enum {
    NCCL_SUCCESS = 0,
    NCCL_IN_PROGRESS = 7,
    /* NCCL takes it for an error of the system, and MPI too for an error. */
    NOT_DEFINED = 2,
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

bool shim_wraps_mpi(void)
{
    return true;
}

/* Returns the thread if this is its outermost call. */
static struct thread *enter_mpi(void)
{
    struct thread *thread = local.thread;
    if (!thread || atomic_load_explicit(&thread->is_in_mpi, memory_order_relaxed))
        return NULL;
    atomic_store_explicit(&thread->is_in_mpi, true, memory_order_relaxed);
    return thread;
}

static void leave_mpi(struct thread *thread)
{
    if (thread)
        atomic_store_explicit(&thread->is_in_mpi, false, memory_order_relaxed);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` and `parameters` bring their own
#define WRAP(symbol, parameters, arguments, before, after) \
    EXPORTED int label_##symbol parameters                 \
    {                                                      \
        static struct routed_symbol ours = {#symbol};      \
        const void *caller = __builtin_return_address(0);  \
        int(*real) parameters = target_for(&ours, caller); \
        if (!real)                                         \
            return NOT_DEFINED;                            \
        before;                                            \
        int status = real arguments;                       \
        after;                                             \
        return status;                                     \
    }                                                      \
    __asm__(".symver label_" #symbol ", " #symbol "@WARPLINT_1");

#define COLLECTIVE(symbol, kind, parameters, arguments)                                            \
    WRAP(symbol, parameters, arguments,                                                            \
         bool is_noted = nccl_call_begin(&(struct nccl_call){#symbol, caller, COLLECTIVE_##kind,   \
                                                             buffer, count, type, key, describe}), \
         if (is_noted) nccl_call_end())

#define MPI_WAIT(symbol, count)                                 \
    WRAP(symbol, (WORDS_##count(uintptr_t)), (WORDS_##count()), \
         struct thread *thread = enter_mpi(), leave_mpi(thread))
// NOLINTEND(bugprone-macro-parentheses)

#include "shim/intercept/collectives.def"
