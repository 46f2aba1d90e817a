/* The stacks that a thread has unwound, which takes some 20,000 instructions each time. */
#pragma once

#include "analysis/run/site.h"

enum {
    MOST_KNOWN_STACKS = 512
};

/*
 * Return addresses, and where on the stack each one lay. If a later call starts from the same depth
 * and finds the same addresses in the same places, it has come the same way.
 */
struct call_stack {
    const void *depth;
    struct site *site;
    int count;
    uintptr_t addresses[MAX_FRAMES];
    const uintptr_t *places[MAX_FRAMES];
    uintptr_t entry; /* in the outermost frame of a library, whose others are left out; or 0 */
};

/* NULL is an empty list. It is one allocation, for free(). */
struct known_stacks;

/* The site of the one that `call` is being made on, or NULL. */
struct site *known_stacks_find(struct known_stacks *stacks, const void *depth, const char *call,
                               unsigned epoch);
/* Call it while still on that stack. Those of earlier epochs are forgotten. */
void known_stacks_add(struct known_stacks **stacks, const struct call_stack *stack, unsigned epoch);
