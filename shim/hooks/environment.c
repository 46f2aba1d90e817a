#include "shim/hooks/environment.h"

#include <stdlib.h>

#include "shim/track/queue.h"

static struct run_setup setup;
static atomic_bool found_late_setting;

void environment_start(const struct start *start)
{
    setup = start->setup;
    found_late_setting = false;
}

static void check_environment(void)
{
    const char *value = found_late_setting ? NULL : getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    int connections = connections_parse(connections_setting(value, setup.under_mps));
    if (!value || connections == setup.connections || atomic_exchange(&found_late_setting, true))
        return;
    open_linter()->run.late_connections = connections;
    close_linter();
}

/* Ever more seldom, since getenv is not safe beside another thread's setenv. */
void environment_check_sometimes(void)
{
    static _Atomic uint64_t times;
    uint64_t time = ++times;
    if ((time & (time - 1)) == 0)
        check_environment();
}

void environment_exit(int status)
{
    (void)status;
    if (!is_interrupted())
        check_environment();
}
