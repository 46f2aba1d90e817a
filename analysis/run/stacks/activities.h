/* What a stack shows the host to be doing, and the cause of idle time that this belongs to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/time/totals.h"

/*
 * ACTIVITY(ID, cause, rank, name of its mark)
 *
 * A function's name tells some of them. The others are seen in a thread's state, and stand on the
 * stack as a mark: a frame that no code has. Of several on one stack the highest rank counts, and
 * then the innermost. So a file that a loader reads is data loading, and a collection within that
 * loader is garbage collection. Recordings hold the numbers, so add to the end.
 */
#define ACTIVITIES(ACTIVITY)                                                   \
    ACTIVITY(IN_CODE, CODE, 0, "running")                                      \
    ACTIVITY(IN_BACKWARD, CODE, 0, NULL)                                       \
    ACTIVITY(JOINING, CODE, 0, NULL)                                           \
    ACTIVITY(AWAITING_THREAD, CODE, 0, "waiting for another thread")           \
    ACTIVITY(AWAITING_POOL, CODE, 0, "waiting for a library's threads")        \
    ACTIVITY(ASLEEP, CODE, 0, "asleep")                                        \
    ACTIVITY(IN_CUDA_CALL, CODE, 0, NULL)                                      \
    ACTIVITY(FILING, FILE_IO, 1, "blocked on a file or the network")           \
    ACTIVITY(REQUESTING, FILE_IO, 2, NULL)                                     \
    ACTIVITY(LOGGING, FILE_IO, 3, NULL)                                        \
    ACTIVITY(SAVING, FILE_IO, 4, NULL)                                         \
    ACTIVITY(PLANNING, LIBRARY, 1, NULL)                                       \
    ACTIVITY(IN_COLLECTIVE, CODE, 5, "in MPI")                                 \
    ACTIVITY(LOADING, DATA_LOADING, 6, NULL)                                   \
    ACTIVITY(LOADING_ALONE, DATA_LOADING, 7, NULL)                             \
    ACTIVITY(AWAITING_WORKERS, DATA_LOADING, 7, NULL)                          \
    ACTIVITY(STARTING_WORKERS, DATA_LOADING, 7, "waiting for new workers")     \
    ACTIVITY(AWAITING_STORAGE, DATA_LOADING, 7, "waiting for blocked workers") \
    ACTIVITY(AWAITING_GIL, GIL, 8, "waiting for the GIL")                      \
    ACTIVITY(AWAITING_CPU, CPU_CONTENTION, 8, "waiting for a CPU")             \
    ACTIVITY(THROTTLED, CPU_CONTENTION, 8, "throttled by a CPU quota")         \
    ACTIVITY(COLLECTING, GARBAGE_COLLECTION, 9, "garbage collection")          \
    ACTIVITY(COLLECTING_ON_REQUEST, GARBAGE_COLLECTION, 9, "gc.collect")       \
    ACTIVITY(COMPILING, COMPILATION, 10, NULL)                                 \
    ACTIVITY(STARTING_UP, CODE, 10, NULL)                                      \
    ACTIVITY(CROWDED_OUT, CPU_CONTENTION, 8, "waiting for a CPU that other processes have")

enum activity {
#define ACTIVITY_ID(id, cause, rank, mark) id,
    ACTIVITIES(ACTIVITY_ID)
#undef ACTIVITY_ID
    ACTIVITY_COUNT,
};

struct activity_info {
    enum host_cause cause;
    uint8_t rank;
    const char *mark;
};

const struct activity_info *activity_info(enum activity activity);

/* A framework's own training loop, whose switches are what the user can change. */
enum trainer {
    NO_TRAINER,
    HF_TRAINER,
    LIGHTNING,
    TRAINERS,
};

/* A framework's switch that checks every result, at a cost. */
enum debug_mode {
    NO_DEBUG_MODE,
    DEBUG_ANOMALIES,
    DEBUG_OVERFLOWS,
    DEBUG_MODES,
};

#define MPI_LIBRARIES "{,*/}lib{mpi,mpich,mpi_*}.so*"
#define OVERFLOWS_OFF "take underflow_overflow out of debug in TrainingArguments"

/* What is known of a library's function. */
struct known_function {
    const char *file, *name; /* patterns; the name is without its class */
    enum activity activity;
    enum trainer trainer;
    const char *wait_switch; /* that stops it from waiting for the GPU, as advice */
    bool waits_itself;       /* the switch is only for a wait in this very function */
    enum phase phase;
    enum debug_mode debug_mode;
    bool is_wrapper; /* it only passes a call on, so stacks leave it out */
};

/* Never NULL. `name` is NULL for native code. */
const struct known_function *known_function(const char *file, const char *name);

/* Their stacks are deep and never the same twice, so nothing below them is kept. */
static inline bool ends_stack(enum activity activity)
{
    return activity == COMPILING || activity == STARTING_UP;
}
