/* The line of Python from which the calling thread has come. An unknown Python counts as a gap. */
#pragma once

#include "analysis/run/site.h"
#include "shim/stacks/python_frames.h"

struct python_line {
    struct python_reader reader;
    uintptr_t code;  /* alive until the call returns; 0 outside Python */
    uintptr_t state; /* of the thread whose line it is */
    int line;
    int package_depth;
    uint64_t key; /* tells lines apart, and places within a package that one line leads to */
};

/* The innermost line of the program's own; failing that, the innermost. */
struct python_line python_find_line(void);
/* The same in the thread that is in backward(), if exactly one is. It reads through `peek`. */
struct python_line python_find_backward(struct peek *peek);

/* The PyThreadState of that thread, or 0. */
uintptr_t python_thread_in_backward(struct python_reader reader);

/* Holds the strings of a place. */
struct python_words {
    struct text file, function, within;
};

/* Fills in the Python of a new site. */
void python_describe(const struct python_line *line, struct place *place,
                     struct python_words *words);
void python_words_free(struct python_words *words);
