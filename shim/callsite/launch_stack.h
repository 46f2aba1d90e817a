/*
 * The whole stack of a launch, as a node of a tree of its own: Python's frames or else the native
 * ones, and then PyTorch's operators. On the autograd thread it starts with the frames of the
 * thread that is in backward().
 */
#pragma once

#include "analysis/run/stacks/tree.h"
#include "shim/process/lifecycle.h"

void launch_stack_start(const struct start *start);
void launch_stack_after_fork(void);
/* NULL if there is none, or if another thread is reading its own: no launch waits for that. */
struct stack *launch_stack_read(bool is_autograd_thread);
