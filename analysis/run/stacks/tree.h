/*
 * Every stack that has been seen, as one bounded tree of frames. A stack is its innermost node, so
 * two are the same if their pointers are. Nodes are never freed or moved.
 *
 * One thread at a time adds to a tree. The fields under "the run's" belong to whoever holds the
 * state of the run, and the others never change.
 */
#pragma once

#include "analysis/run/site.h"
#include "analysis/run/stacks/activities.h"

enum {
    MAX_STACKS = 32768,
    MAX_FUNCTIONS = 8192,
};

enum frame_kind {
    FRAME_PYTHON,
    FRAME_NATIVE,   /* its function is a whole library, and its line a return address in that */
    FRAME_MARK,     /* see activities.h */
    FRAME_OPERATOR, /* see operators.h */
};

struct function_key {
    const char *name; /* for native code, the build id */
    const char *file; /* empty for a mark or an operator */
    enum frame_kind kind;
    bool is_users;
    enum activity mark;
};

struct function {
    UT_hash_handle hh;
    uint64_t key;
    struct function_key is;
    const struct known_function *known;
    uint16_t number; /* from 0 */
    char names[];
};

struct stack {
    UT_hash_handle hh;
    struct stack_key {
        struct stack *caller; /* NULL at the root */
        const struct function *function;
        uint64_t line;
    } key;
    uint16_t number; /* from 1, and higher than its caller's */
    uint16_t depth;
    uint8_t activity, trainer, phase; /* of the whole stack */
    struct stack *users;              /* the innermost frame of the user's; may be NULL */
    struct stack *began;              /* the frame at which its cause began; NULL for plain code */

    /* The run's. */
    struct claim *claim;
    struct site *site; /* made when a finding first names it */
    /* Of the polls that found a thread running here, and of the bare ones just before them. */
    uint64_t polled_ns, bare_ns;
};

/* All zero is empty. */
struct stack_tree {
    struct function *functions;
    struct stack *stacks;
};

/* Copies the strings. NULL if there is no room, which libraries' functions run out of first. */
const struct function *tree_function(struct stack_tree *tree, struct function_key is);
/* NULL unless the tree has it. */
struct stack *tree_find(const struct stack_tree *tree, struct stack_key key);
/*
 * Once the tree is nearly full, a library's frame that tells nothing is left out, and the result is
 * its caller. Returns false, and leaves `stack` as it is, if there is no room for one that matters.
 */
bool tree_push(struct stack_tree *tree, struct stack **stack, const struct function *function,
               uint64_t line);
/* `name` is NULL for the mark's own. */
bool tree_push_mark(struct stack_tree *tree, struct stack **stack, enum activity mark,
                    const char *name);

/* Whether its innermost line of the user's is that of the site, which may be NULL. */
bool is_at_site(const struct stack *stack, const struct site *site);

static inline enum activity activity_of_frame(const struct stack *stack)
{
    const struct function *function = stack->key.function;
    return function->is.kind == FRAME_MARK ? function->is.mark : function->known->activity;
}

static inline const struct stack *outermost_of(const struct stack *stack)
{
    while (stack->key.caller)
        stack = stack->key.caller;
    return stack;
}

/* Of a running thread whose frames could not be read. */
static inline bool is_bare(const struct stack *stack)
{
    return stack->key.function->is.kind == FRAME_MARK && activity_of_frame(stack) == IN_CODE;
}

static inline bool is_running_natively(const struct stack *stack)
{
    return stack->key.function->is.kind == FRAME_NATIVE;
}

static inline enum host_cause cause_of_stack(const struct stack *stack)
{
    return activity_info(stack->activity)->cause;
}

/* A thread that spins in a collective may also wait for a CPU, which is not what holds it up. */
static inline bool is_in_collective(const struct stack *stack)
{
    while (stack && stack->activity != IN_COLLECTIVE &&
           cause_of_stack(stack) == CAUSE_CPU_CONTENTION)
        stack = stack->key.caller;
    return stack && stack->activity == IN_COLLECTIVE;
}

/* Running a library's optimiser, and not a closure or an optimiser of the user's. */
static inline bool is_in_optimiser(const struct stack *stack)
{
    return stack->phase == PHASE_OPTIMISER && stack->activity == IN_CODE &&
           !(stack->users && stack->users->phase == PHASE_OPTIMISER);
}

static inline bool is_held_by_gil(const struct stack *stack)
{
    return stack && stack->activity == AWAITING_GIL;
}

/* A request over the network may be one for the next piece of work. */
static inline bool is_asleep(const struct stack *stack)
{
    return activity_of_frame(stack) == ASLEEP &&
           (stack->activity == ASLEEP || stack->activity == REQUESTING);
}

/* The frames may be of different trees, and the first may be NULL. */
static inline bool is_on_line(const struct stack *a, const struct stack *b)
{
    return a && a->key.function->key == b->key.function->key && a->key.line == b->key.line;
}
