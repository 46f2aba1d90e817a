/*
 * What warplint.h and the Python package call. Programs that were built with that header keep
 * looking for these names, and for the question 0, so those never change.
 */
#pragma once

#include "shim/process/lifecycle.h"

enum {
    ASK_FOR_TEXT,
    ASK_FOR_REPORT, /* the rest are answered in JSON */
    ASK_FOR_SPAN_REPORT,
    ASK_FOR_SPAN_COUNTS,
};

/* With the last two, the answer is a line for the user. */
enum {
    ANSWER_GIVEN = 0,
    ANSWER_NO_CUDA_YET = 1,
    ANSWER_NOT_WATCHING = -1,
};

void warplint_push(const char *name);
void warplint_pop(void);
/* The answer is the caller's to free; it is NULL only if memory is short. */
int warplint_ask(int question, char **answer);
/* See span.h. The span's first `traced` pieces of work leave the warm path, to get their lines. */
void warplint_begin_span(unsigned traced);

void calls_start(const struct start *start);
void calls_after_fork(void);
