/* Puts another thread's native stack into the tree. */
#pragma once

#include "analysis/run/stacks/tree.h"
#include "shim/os/peek.h"

/* `*stack` stays as it is if no stack can be had. Returns false if the tree is full. */
bool native_stack_push(struct stack_tree *tree, struct peek *peek, int thread,
                       struct stack **stack);
