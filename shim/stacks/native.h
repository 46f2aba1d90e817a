/* The native call stack of another thread of this process. Only the helper may read one. */
#pragma once

#include "shim/os/peek.h"

/*
 * Return addresses, innermost first; the first is the program counter plus one. 0 if none can be
 * had now.
 */
size_t native_stack_read(struct peek *peek, int thread, uintptr_t *addresses, size_t most);
void native_stacks_after_fork(void);
