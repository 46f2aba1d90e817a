#include "shim/session.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/core/review.h"
#include "shim/contexts.h"
#include "shim/files.h"
#include "shim/helper.h"
#include "shim/identity.h"
#include "shim/journal.h"
#include "shim/observers.h"
#include "shim/output.h"
#include "shim/probes.h"
#include "shim/registry.h"
#include "shim/sampler.h"
#include "shim/unseen.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t loaded_in;
static _Atomic pid_t started_in;
static bool forked_from_session;
static int connections_at_start;
static atomic_bool found_late_setting;
static char first_directory[PATH_MAX];

bool session_started(void)
{
    return started_in;
}

/*
 * The child has none of the parent's threads, and any lock may have been held by one. So it takes
 * none: it abandons the parent's tables as they are, and starts afresh if it ever uses CUDA.
 */
static void after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    driver_after_fork();
    registry_after_fork();
    /* The rest is untouched until there is a driver, and clearing it would cost every shell. */
    if (!driver.object.path && !started_in)
        return;
    forked_from_session |= started_in != 0;
    started_in = 0;
    captures_after_fork();
    threads_after_fork();
    contexts_after_fork();
    primaries_after_fork();
    images_after_fork();
    graphs_after_fork();
    sampler_start(false, 0);
    probes_start(&(struct ledger_setup){0});
    journal_after_fork();
    helper_after_fork();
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
static struct ledger_setup read_setup(const struct settings *settings)
{
    const char *connections = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    bool blocks = blocking && strtol(blocking, NULL, 10) == 1;
    return (struct ledger_setup){
        .connections = connections_parse(connections),
        .copy_connections =
            connections_parse_copies(connections, getenv("CUDA_DEVICE_MAX_COPY_CONNECTIONS")),
        .blocking_launches = blocks,
        .timing = settings->timing && !blocks && !objects_search(is_nsight_compute, NULL),
        .disabled = settings->disabled,
        .thresholds = settings->thresholds,
    };
}

static void check_environment(void)
{
    const char *value = found_late_setting ? NULL : getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    if (!value || connections_parse(value) == connections_at_start ||
        atomic_exchange(&found_late_setting, true))
        return;
    review_late_setting(journal_open(), connections_parse(value));
    journal_close();
}

/* Ever more seldom, since getenv is not safe beside another thread's setenv. */
void session_check_environment(void)
{
    static _Atomic uint64_t times;
    uint64_t time = ++times;
    if ((time & (time - 1)) == 0)
        check_environment();
}

static void begin(int driver_version)
{
    struct settings settings;
    struct text complaints = {0};
    settings_read(&settings, &complaints);
    struct ledger_setup setup = read_setup(&settings);
    connections_at_start = setup.connections;
    found_late_setting = false;
    journal_start(&setup);
    sampler_start(setup.timing, setup.connections);
    probes_start(&setup);
    images_start(settings.dir);
    struct process process = identity_read(driver_version);
    output_start(&settings, &process, first_directory, complaints);
    started_in = process.pid;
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
    if (driver_watched())
        (void)DRIVER(cuDriverGetVersion, &driver_version);
    at_load();
    pthread_mutex_lock(&lock);
    bool first = !started_in;
    if (first)
        begin(driver_version);
    pthread_mutex_unlock(&lock);
    /* Outside the lock, because creating a thread can wait for the loader. */
    if (first)
        helper_start();
}

/* A signal handler has called exit from within a watched call, which may hold any of our locks. */
static bool is_interrupted(void)
{
    return local.inside;
}

static void finish(int status, void *unused)
{
    (void)status;
    (void)unused;
    if (started_in != getpid())
        return;
    if (!is_interrupted())
        check_environment();
    if (!is_interrupted() || helper_is_running())
        helper_flush(true);
}

/* A handler registered now runs after every destructor, any of which may still launch. */
__attribute__((destructor)) static void at_exit(void)
{
    bool has_parents_driver = forked_from_session && !started_in;
    if (!has_parents_driver && !is_interrupted() &&
        cuda_ran_unseen(started_in, getpid() != loaded_in)) {
        journal_note_gap(GAP_UNSEEN);
        session_start();
    }
    if (started_in && on_exit(finish, NULL) != 0)
        finish(0, NULL);
}
