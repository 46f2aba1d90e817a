/* Where a call was made: its native frames, its Python line and its NVTX range. */
#pragma once

#include "analysis/run/site.h"
#include "shim/driver/call.h"

struct known_stacks;

/*
 * NULL if the table is full. `remembered` is the calling thread's, to free when it ends: with it, a
 * site that the thread has been at before costs no unwinding.
 */
struct site *site_of(const struct call *call, struct known_stacks **remembered);
/* The same, but NULL for a call with no Python line in a process whose other calls have one. */
struct site *users_site_of(const struct call *call, struct known_stacks **remembered);
/* For a wait on PyTorch's autograd thread: the line of the backward() that it works for. */
struct site *site_in_backward(const struct call *call, struct known_stacks **remembered);
/* From a return address on the stack to the first one after it that is in another file. */
const void *caller_outside(const void *inside);
bool sites_are_in_python(void);
/* Always unwinds, since the library tells whose a kernel is, even within one Python line. */
struct site *site_of_launch(const struct call *call);

/* Driver calls from the file that holds this address are taken to be a CUDA runtime's. */
void sites_note_runtime(const void *address);
