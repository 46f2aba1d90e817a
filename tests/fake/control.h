/* What a test can ask of the fake driver beyond the CUDA API. */
#pragma once

#include <stdint.h>

/* The "image" that cuModuleLoadData and cuLibraryLoadData take: one kernel. */
struct fake_image {
    const char *name;
    int registers, static_shared, local_bytes, max_threads, micros;
    int fault;     /* the error with which each of its launches ends, or 0 */
    int arguments; /* how many of a pointer, an int and a size_t it takes */
};

struct fake_counts {
    uint64_t launches;      /* outside graphs */
    uint64_t graph_kernels; /* run by graph launches */
    uint64_t digest;        /* of every launch's form and arguments, in any order */
    uint64_t lost_captures;
    uint64_t event_records;
    uint64_t stamps; /* those with timing */
    uint64_t clones; /* live ones, of graphs */
    uint64_t stamped_launches, event_waits;
    uint64_t names_asked; /* once for each launch that the shim describes */
};

struct fake_counts fake_counts(void);
/* The address at which a caller of cuGetProcAddress had `name` stored, or NULL. */
void **fake_slot_of(const char *name);
/* For a kernel of real code, which the fake does not read: the fields of these names in an image.
 */
void fake_describe(void *function, int micros, int arguments);
/* When the stream's work will have ended, by CLOCK_MONOTONIC. */
uint64_t fake_done_at(void *stream);
/* For a kernel that waits for something: what was to end at `from` or later ends that much sooner.
 */
void fake_bring_forward(uint64_t from, uint64_t to);
