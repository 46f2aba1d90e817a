/* Which stream captures are open. A program may also abandon one, with its stream or its context.
 */
#pragma once

#include "shim/threads.h"

void before_capture(void);
void on_capture_begin(const struct call *call, CUstream stream);
void on_capture_end(const struct call *call, CUstream stream);

void captures_end_stream(uintptr_t stream);
void captures_end_context(unsigned context);
/* Its captures stay open, since in relaxed mode another thread may end them. */
void captures_end_thread(struct thread *thread);
void captures_after_fork(void);
