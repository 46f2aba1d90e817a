/* Puts another thread's native stack into the tree. */
#pragma once

#include "analysis/run/stacks/tree.h"
#include "shim/os/peek.h"

struct native_stack {
    struct stack *stack; /* on top of the one given, which it is if no stack can be had */
    bool is_in_a_hook;
    bool is_lost; /* the tree is full */
};

struct native_stack native_stack_on(struct stack *below, struct stack_tree *tree, struct peek *peek,
                                    int thread);
