/* Runs a program under the shim, and stands in for it until it ends. */
#pragma once

#include "analysis/base/text.h"

#define USUAL_SHIM "libwarplint.so"
#define SHIM_WITH_MPI "libwarplint-mpi.so"

/* Adds one of those two, from beside this executable, to LD_PRELOAD. */
bool launcher_preload(const char *file, struct text *why);

struct ending {
    int status;      /* as a shell gives it: 128 + the signal, 126 or 127 if it could not start */
    int signal;      /* the request to stop that ended it or the wait for its children, or 0 */
    int start_error; /* an errno, or 0 */
    bool survivors;  /* some of its descendants are still running */
};

/* Passes signals on. Descendants that outlive the program get `patience` seconds to end. */
struct ending launcher_run(char *const *words, int patience);
/* Dies by the ending's signal, if any: a shell leaves its loop for that, and not for status 130. */
void launcher_follow(const struct ending *ending);
