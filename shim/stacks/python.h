/*
 * The process's interpreter, and where its private structs keep what a stack is made of. CPython
 * 3.10 to 3.15 are known, and free-threaded 3.13 and 3.14.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Offsets on 64-bit builds. -1: there is none. */
struct python_layout {
    int minor;
    bool free_threaded;
    struct {
        int handle, frame, indirect_frame; /* the last is in _PyCFrame */
    } thread;
    struct {
        int previous, code, instruction, owner, state;
        int copy; /* where threads have their own copies of the code, the number of this one's */
    } frame;
    struct {
        int flags, first_line, file, name, line_table, instructions, copies;
    } code;
    struct {
        int ascii_text, compact_text, kind_bit;
    } str;
    struct python_interpreter {
        int threads, gc;
        int gc_enabled, gc_collecting; /* from gc */
        int gil; /* of a pointer to it; before 3.12, of the GIL itself in the runtime */
    } interpreter;
};

struct python {
    const struct python_layout *layout; /* NULL for a version that is not known */
    struct python_interpreter offsets;
    uintptr_t runtime, code_type, str_type;
    /* Only a thread of the host's may call these, since they go away with their library. */
    int (*is_running)(void);
    const void *(*this_thread)(void);
    _Atomic uintptr_t interpreter; /* in which a thread last called CUDA */
};

/* NULL unless the calling thread can be running Python. Looks once, and again after a dlclose. */
struct python *python_find(void);
/* What that has found so far, or NULL. It may have ended since, so read it only through a peek. */
const struct python *python_found(void);
/* The calling thread's PyThreadState, or 0. */
uintptr_t python_own_state(struct python *python);
