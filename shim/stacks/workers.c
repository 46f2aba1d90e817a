#include "shim/stacks/workers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shim/os/proc.h"
#include "shim/stacks/thread_state.h"

enum {
    LIST_BYTES = 512
};

struct census {
    int first;
    bool has_running;
};

/* Returns false if the process is no worker. PyTorch gives them this name. */
static bool count(struct census *census, int process)
{
    char stat[64];
    PROC_READ(stat, "/proc/%d/stat", process);
    if (!strstr(stat, "(pt_data_worker)"))
        return false;
    census->first = census->first ? census->first : process;
    census->has_running |= state_in(stat) == 'R';
    return true;
}

/* With a fork server, the workers are children of a child. */
// NOLINTNEXTLINE(misc-no-recursion): it goes down one level
static void count_children(struct census *census, int process, int thread, bool goes_deeper)
{
    char list[LIST_BYTES];
    PROC_READ(list, "/proc/%d/task/%d/children", process, thread);
    int child;
    for (char *at = list; !census->has_running && (child = (int)strtol(at, &at, 10));)
        if (!count(census, child) && goes_deeper)
            count_children(census, child, child, false);
}

enum activity workers_activity(struct workers *workers, int thread, uint64_t works)
{
    struct census census = {0};
    count_children(&census, getpid(), thread, true);
    if (census.first != workers->first)
        *workers = (struct workers){census.first, works};
    if (workers->started_at == works)
        return STARTING_WORKERS;
    return census.first && !census.has_running ? AWAITING_STORAGE : IN_CODE;
}
