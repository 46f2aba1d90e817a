/*
 * The one reader of Python's frames and code. It takes no GIL and touches no count. A thread reads
 * its own frames directly, since they cannot change while it is in a C call. Those of another
 * thread are read through a peek, and may be anything.
 */
#pragma once

#include "analysis/base/text.h"
#include "shim/os/peek.h"
#include "shim/stacks/python.h"

struct python_reader {
    const struct python *python;
    struct peek *peek; /* NULL for the calling thread's own frames */
};

/* A field of the object or struct at `address`. */
#define PYTHON_FIELD(reader, type, address, offset) \
    PEEK((reader).peek, type, (address) + (uintptr_t)(offset))

struct python_frame {
    uintptr_t code, instruction;
    int copy;
    bool has_ended;
};

/* The innermost frame of a PyThreadState, or 0. */
uintptr_t python_first_frame(struct python_reader reader, uintptr_t state);
/* Moves `*at` on to the caller. The code is 0 for a frame that only marks an entry from C. */
struct python_frame python_next_frame(struct python_reader reader, uintptr_t *at);

/* The rest may be asked only if this holds. */
bool python_is_code(struct python_reader reader, uintptr_t code);
bool python_is_generator(struct python_reader reader, uintptr_t code);
void python_add_file(struct text *out, struct python_reader reader, uintptr_t code);
/* With its class, from 3.11 on. */
void python_add_name(struct text *out, struct python_reader reader, uintptr_t code);
/* 0 in the interpreter's own code, and -1 if the frame is not within its code. */
int python_line_of(struct python_reader reader, struct python_frame frame, uint64_t file_hash);
