#include "shim/output/helper.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <unistd.h>

#include "shim/os/clock.h"
#include "shim/os/futex.h"
#include "shim/os/sanitizers.h"
#include "shim/output/output.h"
#include "shim/output/requests.h"
#include "shim/process/own_thread.h"
#include "shim/process/wakeup.h"
#include "shim/timing/counters.h"
#include "shim/timing/markers.h"
#include "shim/timing/poller.h"
#include "shim/timing/watchdog.h"
#include "shim/track/queue.h"

#define IDLE_PERIOD (100 * MILLISECOND)
#define BUSY_PERIOD (4 * MILLISECOND)
#define FLOODED_PERIOD (400 * MICROSECOND)
#define LONELY_PERIOD (500 * MILLISECOND)
#define FLUSH_PATIENCE (500 * MILLISECOND)
#define EXIT_PATIENCE (3 * SECOND)

enum {
    /* A thread that gets half a ring ahead of the helper has to merge the rings itself. */
    EVENTS_A_MERGE = RING_EVENTS * 3 / 8,
};

enum state {
    STARTING,
    RUNNING,
    ABSENT, /* the thread could not be made, and flushes do its work */
    ENDED,
};

static struct helper {
    _Atomic enum state state;
    atomic_uint asked, served;
    atomic_bool last;
    atomic_bool may_resume; /* the end is an exec, which can fail */
    atomic_bool late;       /* a flush gave up, and the helper has not got round to it since */
    sigset_t host_mask;
} helper;

/* The time in which the next merge's events will come, at the rate of the last ones. */
static uint64_t period_for(uint64_t events, uint64_t ns)
{
    return longer(FLOODED_PERIOD, shorter(ns * EVENTS_A_MERGE / (events + 1), IDLE_PERIOD));
}

/* Returns how long to sleep. Each wake costs the helper more than a hundred events do. */
static uint64_t do_chores(bool last)
{
    static uint64_t done_at, period;
    unsigned asked = helper.asked;
    uint64_t now = clock_ns();
    if (!last && asked == helper.served && now - done_at < BUSY_PERIOD) {
        if (period >= BUSY_PERIOD)
            return period - (now - done_at);
        open_linter();
        close_linter();
        return period;
    }
    uint64_t events = output_update(last                     ? UPDATE_LAST
                                    : asked != helper.served ? UPDATE_NOW
                                                             : UPDATE_ROUTINE);
    if (last)
        helper.state = ENDED;
    helper.late = false;
    if (atomic_exchange(&helper.served, last ? helper.asked + 1 : asked) != asked || last)
        wake_all(&helper.served);
    period = period_for(events, shorter(now - done_at, SECOND));
    done_at = now;
    return period;
}

/*
 * A process whose main thread calls pthread_exit ends with its last thread. That main thread is
 * still listed, but has no folder; and a folder has two links besides those of its subfolders.
 */
static bool is_last_thread(void)
{
    static uint64_t looked_at;
    uint64_t now = clock_ns();
    if (now - looked_at < LONELY_PERIOD)
        return false;
    looked_at = now;
    struct stat tasks;
    if (stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink > 2 + 3 ||
        readlink("/proc/self/cwd", &(char){0}, 1) >= 0 || errno != ENOENT)
        return false;
    /* The third may be the reader of the counters, which must end first. */
    if (tasks.st_nlink == 2 + 3 && counters_end_reader())
        looked_at = 0;
    return tasks.st_nlink == 2 + 2;
}

/* The host's exit handlers are about to run on this thread. */
static void become_host_thread(void)
{
    helper.state = ABSENT;
    own_thread_end();
    pthread_sigmask(SIG_SETMASK, &helper.host_mask, NULL);
}

/* It writes nothing meanwhile, so that the last report is what an exec leaves behind. */
static bool is_resumed(void)
{
    if (!helper.may_resume)
        return false;
    for (unsigned wakes = wakes_so_far(); helper.state == ENDED && helper.last;
         wakes = wakes_so_far())
        sleep_until_woken(wakes, LONELY_PERIOD, false);
    helper.state = RUNNING;
    return true;
}

static void *run(void *unused)
{
    own_thread_begin("warplint");
    /* The usual 50 us of slack is more than a poll's whole interval. */
    prctl(PR_SET_TIMERSLACK, 5 * MICROSECOND);
    while (!is_last_thread()) {
        begin_allocating();
        unsigned wakes = wakes_so_far();
        bool last = helper.last;
        uint64_t markers_in = markers_poll(last);
        watchdog_turn(last);
        requests_answer();
        uint64_t chores_in = do_chores(last);
        uint64_t poll_in = last ? 0 : poller_turn();
        end_allocating();
        if (last && !is_resumed()) {
            show_this_threads_allocations();
            return unused;
        }
        uint64_t sleep_ns = shorter(shorter(poll_in, chores_in), markers_in);
        sleep_until_woken(wakes, sleep_ns, sleep_ns > BUSY_PERIOD);
    }
    become_host_thread();
    return unused;
}

static sigset_t block_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

void helper_start(void)
{
    sigset_t before = helper.host_mask = block_signals();
    enum state starting = STARTING;
    atomic_compare_exchange_strong(&helper.state, &starting,
                                   own_thread_start(run) ? RUNNING : ABSENT);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* On the host's thread, a signal that our own write raised must not reach the host. */
static void flush_here(bool last)
{
    static const int ours[] = {SIGPIPE, SIGXFSZ};
    enum state absent = ABSENT;
    if (!atomic_compare_exchange_strong(&helper.state, &absent, ENDED))
        return;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    sigset_t before = block_signals();
    sigset_t pending;
    sigpending(&pending);
    requests_answer();
    output_update(last ? UPDATE_LAST : UPDATE_NOW);
    for (size_t i = 0; i < COUNT_OF(ours); i++) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, ours[i]);
        if (!sigismember(&pending, ours[i]))
            sigtimedwait(&one, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    helper.state = last ? ENDED : ABSENT;
}

static void flush(bool last)
{
    if (helper.state == ABSENT) {
        flush_here(last);
        return;
    }
    if (last)
        helper.last = true;
    unsigned ticket = ++helper.asked;
    wake_helper();
    /* With a disk that hangs, the host waits for its first error and not for each. */
    uint64_t deadline = clock_ns() + (last ? EXIT_PATIENCE : helper.late ? 0 : FLUSH_PATIENCE);
    for (;;) {
        unsigned served = helper.served;
        uint64_t now = clock_ns();
        /* An update that was already under way can serve the ticket without being the last. */
        if ((!last && (int)(served - ticket) >= 0) || helper.state == ENDED)
            return;
        if (now >= deadline) {
            helper.late = true;
            return;
        }
        wait_while(&helper.served, served, deadline - now);
    }
}

void helper_flush(void)
{
    flush(false);
}

bool helper_nudge(void)
{
    if (helper.state == ABSENT)
        flush_here(false);
    wake_helper();
    return helper.state == STARTING || helper.state == RUNNING;
}

void helper_exit(int status)
{
    output_note_exit(status);
    if (!is_interrupted() || helper.state == RUNNING)
        flush(true);
}

/* Without a helper, the work would fall to a thread that may have been interrupted in malloc. */
bool helper_end_suddenly(int status)
{
    if (helper.state != RUNNING)
        return false;
    helper.may_resume = true;
    helper_exit(status);
    return true;
}

/* The helper must be running again before the next end, which would take ENDED for its answer. */
void helper_resume(void)
{
    helper.last = false;
    enum state ended = ENDED;
    atomic_compare_exchange_strong(&helper.state, &ended, RUNNING);
    wake_helper();
}

void helper_after_fork(void)
{
    helper = (struct helper){0};
}
