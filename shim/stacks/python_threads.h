/* The interpreter's threads, its GIL and its garbage collector, all read through a peek. */
#pragma once

#include "analysis/run/stacks/activities.h"
#include "shim/stacks/python_frames.h"

enum {
    MOST_PYTHON_THREADS = 256
};

/* A PyThreadState: the newest, and the one made before another. 0 if there is none. */
uintptr_t python_newest_thread(struct python_reader reader);
uintptr_t python_older_thread(struct python_reader reader, uintptr_t state);

/* All zero is empty. */
struct python_threads {
    uint64_t read_at;
    size_t count;
    struct python_thread {
        uintptr_t state;
        int id; /* the system's */
    } rows[MOST_PYTHON_THREADS];
};

/* Reads the list again if there is a new thread, and otherwise now and then. */
void python_threads_refresh(struct python_threads *threads, struct python_reader reader,
                            uint64_t now);
/* Each is 0 if there is no such thread. */
uintptr_t python_thread_with_id(const struct python_threads *threads, int id);
int python_id_of_thread(const struct python_threads *threads, uintptr_t state);

struct python_gil {
    uintptr_t holder;     /* a PyThreadState; 0 while it is free */
    uintptr_t start, end; /* a thread that waits for it is blocked on an address between these */
    uint64_t waits;       /* goes up whenever a thread starts to wait, and then every 5 ms */
};

struct python_gil python_gil(struct python_reader reader);
/* COLLECTING, COLLECTING_ON_REQUEST, or else IN_CODE. */
enum activity python_collection(struct python_reader reader);
