/*
 * A rank that waits in MPI spins, so only its native stack tells the wait from its own code. That
 * can be read for few of a running thread's samples. The others go by what those few have shown at
 * the same place in the program.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zero is empty. */
struct mpi_waits {
    bool is_loaded, is_unseen;
    uint64_t next_look_at;
    uint64_t unread_ns; /* of samples, since the last that had a native stack */
    struct mpi_place {
        const void *key;
        unsigned stacks; /* that have been read there, up to a limit */
        double share;    /* of the latest ones, that were in MPI */
    } places[256];
};

/* Whether the program uses MPI. Only the helper may ask. */
bool mpi_is_loaded(struct mpi_waits *waits, bool is_python, uint64_t now);
/* For each sample of a running thread. True once, when it turns out that no stacks can be had. */
bool mpi_is_newly_unseen(struct mpi_waits *waits, bool was_read, uint64_t ns);
/* Only libwarplint-mpi.so does. */
bool shim_wraps_mpi(void);
/* `key` is any address that stands for a place; it may be NULL. */
struct mpi_place *mpi_place_of(struct mpi_waits *waits, const void *key);
void mpi_place_add_stack(struct mpi_place *place, bool is_in_mpi);
