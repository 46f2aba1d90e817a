/* MPI's blocking calls. This file is all that libwarplint-mpi.so has beyond the usual shim. */
#include "shim/intercept/wrap.h"
#include "shim/stacks/mpi_waits.h"
#include "shim/track/threads.h"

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

#define MPI_WAIT(symbol, count)                                 \
    WRAP(symbol, (WORDS_##count(uintptr_t)), (WORDS_##count()), \
         struct thread *thread = enter_mpi(), leave_mpi(thread))

#include "shim/intercept/mpi.def"
