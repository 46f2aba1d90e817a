/* Walks a stack by the unwind tables, and stops where they or the stack leave any doubt. */
#pragma once

#include "shim/stacks/unwind_tables.h"

/* 0 stands for unknown. Only aarch64 has a link register. */
struct registers {
    uintptr_t pc, sp, fp, link;
};

struct stack_copy {
    uintptr_t start;
    const unsigned char *bytes;
    size_t length;
};

/* Gives what native_stack_read does. Without a copy, it reads the stack where it is. Only the
 * helper may call it. */
size_t unwind(struct peek *peek, struct registers registers, const struct stack_copy *copy,
              uintptr_t *addresses, size_t most);

enum {
    PLACE_BITS = 12
};

/* What is known of return addresses. Finding that out means a search of the tables. All zero is
 * empty. */
struct known_places {
    struct known_place {
        uintptr_t address;
        unsigned epoch;
        bool follows_call;
        struct frame_rule rule;
    } places[1 << PLACE_BITS];
};

struct code_range {
    uintptr_t start, end;
};

/* The calling thread's return addresses, up to the first that lies in `stop`. */
size_t unwind_own(struct known_places *known, struct code_range stop, uintptr_t *addresses,
                  size_t most);
