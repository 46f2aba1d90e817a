/* CUDA that was reached past every hook: through RTLD_DEEPBIND, or in a namespace of dlmopen's. */
#pragma once

#include <stdbool.h>

/* For the exit. `some_seen`: the shim has seen CUDA start. `forked`: this is a child, not exec'd.
 */
bool cuda_ran_unseen(bool some_seen, bool forked);
