/*
 * Reads this process's memory without trusting it. The kernel does the copying, so an address that
 * another thread has just unmapped gives a failure and no signal.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    PEEK_PAGE_BYTES = 4096,
    PEEK_PAGES = 8,
};

/* The pages that one reading has copied so far. All zero is ready. */
struct peek {
    bool has_failed; /* since peek_afresh */
    bool is_refused; /* a sandbox forbids the system call, so nothing can ever be read */
    int reader;      /* the id of the thread that reads */
    unsigned copied;
    uintptr_t addresses[PEEK_PAGES];
    unsigned char pages[PEEK_PAGES][PEEK_PAGE_BYTES];
};

/* Forgets the copies and the failure, so that what is read next is recent. */
static inline void peek_afresh(struct peek *peek)
{
    if (!peek)
        return;
    peek->copied = 0;
    peek->has_failed = false;
}

void peek_copy(struct peek *peek, void *out, uintptr_t address, size_t bytes);

/* What cannot be read comes out as zeros. A NULL `peek` reads directly, for memory that is safe. */
static inline void peek_bytes(struct peek *peek, void *out, uintptr_t address, size_t bytes)
{
    if (peek)
        peek_copy(peek, out, address, bytes);
    else
        memcpy(out, (const void *)address, bytes);
}

#define PEEK(peek, type, address)                         \
    ({                                                    \
        type peeked;                                      \
        peek_bytes(peek, &peeked, address, sizeof(type)); \
        peeked;                                           \
    })

static inline bool peek_has_failed(const struct peek *peek)
{
    return peek && peek->has_failed;
}

static inline bool peek_is_refused(const struct peek *peek)
{
    return peek && peek->is_refused;
}
