/* Puts a Python stack into a tree: the calling thread's, or that of one which goes on changing it.
 */
#pragma once

#include "analysis/run/stacks/tree.h"
#include "shim/stacks/python_frames.h"

enum {
    DEEPEST_STACK = 1024,
    REMEMBERED_FRAMES = 2048,
};

/* All zero is ready. */
struct python_stacks {
    /* What each place in the code was lately found to be. */
    struct known_frame {
        uintptr_t code, instruction;
        const struct function *function; /* NULL for one that is left out */
        int line;
        bool is_generator;
        uint16_t second;
    } known[REMEMBERED_FRAMES];
    struct python_frame frames[DEEPEST_STACK];
    struct seen_stack {
        size_t count;
        struct seen_frame {
            const struct function *function;
            int line;
        } frames[DEEPEST_STACK]; /* the outermost first */
    } first, again;
};

struct stack_request {
    struct python_reader reader;
    struct python_stacks *memory;
    struct stack_tree *tree;
    uint64_t now;
};

/*
 * Pushes the frames of a PyThreadState on to `*stack`, which stays as it is if there are none.
 * Returns false if no true stack could be had.
 */
bool python_stack_push(const struct stack_request *request, uintptr_t state, struct stack **stack);
