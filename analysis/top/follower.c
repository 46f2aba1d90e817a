#include "analysis/top/follower.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "analysis/top/view.h"

#define LOOK_PERIOD SECOND

enum {
    NICENESS = 10
};

static void rest(uint64_t ns)
{
    nanosleep(&(struct timespec){(time_t)(ns / SECOND), (long)(ns % SECOND)}, NULL);
}

/* Freeing a large view takes as long as drawing many, so that is done here too. */
static void publish(struct follower *follower, json_t *view)
{
    pthread_mutex_lock(&follower->lock);
    json_t *unseen = follower->fresh;
    json_t *retired = follower->retired;
    follower->fresh = view;
    follower->retired = NULL;
    pthread_mutex_unlock(&follower->lock);
    json_decref(unseen);
    json_decref(retired);
}

/* It may share its node with the job, so it gives way, and rests longer after longer work. */
static void *follow(void *shared)
{
    struct follower *follower = shared;
    id_t thread = (id_t)syscall(SYS_gettid);
    if (getpriority(PRIO_PROCESS, thread) < NICENESS)
        setpriority(PRIO_PROCESS, thread, NICENESS);
    for (;;) {
        uint64_t began_at = uptime_now();
        files_look(&follower->files);
        publish(follower, view_of(&follower->files));
        uint64_t took_ns = uptime_now() - began_at;
        rest(longer(between(took_ns, LOOK_PERIOD), shorter(took_ns, LONGEST_SILENCE)));
    }
    return NULL;
}

/* Signals are for the thread that draws. */
int follower_start(struct follower *follower)
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    pthread_mutex_init(&follower->lock, NULL);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread, NULL, follow, follower);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

bool follower_swap(struct follower *follower, json_t **view)
{
    pthread_mutex_lock(&follower->lock);
    bool is_fresh = follower->fresh;
    if (is_fresh) {
        follower->retired = *view;
        *view = follower->fresh;
        follower->fresh = NULL;
    }
    pthread_mutex_unlock(&follower->lock);
    return is_fresh;
}

json_t *view_when_settled(struct report_files *files)
{
    for (files_look(files); !files_are_settled(files); files_look(files))
        rest(LOOK_PERIOD / 2);
    return view_of(files);
}
