/* What the stacks of some idle time say: the activity, and the lines to name. */
#pragma once

#include "analysis/run/stacks/times.h"

enum {
    NAMED_LINES = 3
};

/* Any of the frames may be NULL. */
struct evidence {
    enum activity activity; /* that holds the most time, of the cause that does */
    enum trainer trainer;
    /* The heaviest line of the innermost function of the user's that holds most of the time. */
    struct stack *users;
    bool is_spread;        /* no function does, so that is just the heaviest line */
    struct stack *caller;  /* the same, among the frames outside those of the cause */
    struct stack *library; /* the innermost public function that holds most, below those lines */
    const struct stack *thread; /* with which `users` began, if the feeder waited for that thread */
    /* By the innermost line of the user's on each stack, the heaviest first. */
    struct line_share {
        struct stack *line;
        double share;
    } lines[NAMED_LINES];
};

struct evidence evidence_in(const struct stack_times *times);
/* For a finding's place. NULL if `stack` is, or memory is short. */
const struct site *site_of_stack(struct stack *stack);
const char *function_words(const struct function *function);
/* "Image.resize (Image.py:2301)" */
void add_frame_words(struct text *out, const struct stack *stack);
/* "61% in step (train.py:9), 20% in ..." */
void add_line_shares(struct text *out, const struct evidence *evidence);
