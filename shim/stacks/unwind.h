/* Walks a stack by the unwind tables, and stops where they or the stack leave any doubt. */
#pragma once

#include "shim/os/peek.h"

/* 0 stands for unknown. Only aarch64 has a link register. */
struct registers {
    uintptr_t pc, sp, fp, link;
};

struct stack_copy {
    uintptr_t start;
    const unsigned char *bytes;
    size_t length;
};

/* Gives what native_stack_read does. Without a copy, it reads the stack where it is. */
size_t unwind(struct peek *peek, struct registers registers, const struct stack_copy *copy,
              uintptr_t *addresses, size_t most);
