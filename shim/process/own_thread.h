/* The shim's own threads. */
#pragma once

#include <stdbool.h>

/* The thread is detached, and has the caller's signal mask. */
bool own_thread_start(void *(*run)(void *unused));
/* `run` calls these first and last. */
void own_thread_begin(const char *name);
void own_thread_end(void);
