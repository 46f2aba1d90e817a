#include "shim/process/lifecycle.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "shim/driver/driver.h"
#include "shim/os/files.h"
#include "shim/os/locks.h"
#include "shim/os/sanitizers.h"
#include "shim/process/gaps.h"
#include "shim/process/identity.h"
#include "shim/process/shared_catalog.h"

static pid_t loaded_in;
static _Atomic pid_t started_in;
static bool forked_from_session;

static char first_directory[PATH_MAX];

bool session_started(void)
{
    return started_in;
}

bool session_is_this_process(void)
{
    return started_in && started_in == getpid();
}

static void after_fork(void)
{
    keep_abandoned_reachable();
    locks_after_fork();
    shared_catalog_after_fork();
    /* The rest is untouched until there is a driver, and clearing it would cost every shell. */
    if (!driver.object.path && !started_in)
        return;
    forked_from_session |= started_in != 0;
    started_in = 0;
    TELL_PARTS(fork, );
}

static bool is_nsight_compute(const struct object *object, void *unused)
{
    (void)unused;
    return object_symbol(object, "nvInjectionVersion", NULL) &&
           object_symbol(object, "cuLaunchKernel", NULL);
}

/*
 * With blocking launches, events would time the host, and nothing can overlap anyway. Under Nsight
 * Compute they would time its replays.
 */
static struct run_setup read_setup(const struct settings *settings, bool under_mps)
{
    const char *connections = connections_setting(getenv("CUDA_DEVICE_MAX_CONNECTIONS"), under_mps);
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    struct sysinfo system;
    bool blocks = blocking && strtol(blocking, NULL, 10) == 1;
    return (struct run_setup){
        .connections = connections_parse(connections),
        .copy_connections =
            connections_parse_copies(connections, getenv("CUDA_DEVICE_MAX_COPY_CONNECTIONS")),
        .blocking_launches = blocks,
        .timing = settings->timing && !blocks && !objects_search(is_nsight_compute, NULL),
        .under_mps = under_mps,
        .host_bytes = sysinfo(&system) == 0 ? (uint64_t)system.totalram * system.mem_unit : 0,
    };
}

static void begin(int driver_version, bool under_mps)
{
    struct start start = {.process = identity_read(driver_version), .directory = first_directory};
    settings_read(&start.settings, &start.complaints);
    start.setup = read_setup(&start.settings, under_mps);
    TELL_PARTS(start, &start);
    settings_free(&start.settings);
    started_in = start.process.pid;
}

/* Relative paths mean what they meant on the command line, wherever the host goes later. */
static void note_beginnings(void)
{
    KEEP_ERRNO;
    loaded_in = getpid();
    if (!getcwd(first_directory, sizeof(first_directory)))
        first_directory[0] = '\0';
    files_note_stderr();
    pthread_atfork(NULL, NULL, after_fork);
}

/* Another library's constructor may start CUDA before this one has run. */
__attribute__((constructor)) static void at_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, note_beginnings);
}

void session_start(void)
{
    if (started_in)
        return;
    int driver_version = 0;
    int under_mps = 0;
    if (driver_watched()) {
        (void)DRIVER(cuDriverGetVersion, &driver_version);
        /* A process becomes a client of MPS as CUDA starts, so any GPU can tell. */
        (void)DRIVER(cuDeviceGetAttribute, &under_mps, CU_DEVICE_ATTRIBUTE_MPS_ENABLED, 0);
    }
    at_load();
    lock_take(LOCK_SESSION);
    bool first = !started_in;
    if (first)
        begin(driver_version, under_mps);
    lock_release(LOCK_SESSION);
    /* Outside the lock, because creating a thread can wait for the loader. */
    if (first)
        TELL_PARTS(started, );
}

bool session_misses_cuda(void)
{
    bool found = false;
    bool has_parents_driver = forked_from_session && !started_in;
    if (!has_parents_driver)
        TELL_PARTS(look_for_unseen, getpid() != loaded_in, &found);
    return found;
}

static void finish(int status, void *unused)
{
    (void)unused;
    if (session_is_this_process())
        TELL_PARTS(exit, status);
}

/* A handler registered now runs after every destructor, any of which may still launch. */
__attribute__((destructor)) static void at_exit(void)
{
    if (!is_interrupted() && session_misses_cuda()) {
        note_gap(GAP_UNSEEN);
        session_start();
    }
    if (started_in && on_exit(finish, NULL) != 0)
        finish(0, NULL);
}
