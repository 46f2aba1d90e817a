#include "analysis/top/viewer.h"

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
static void publish(struct viewer *viewer, json_t *view)
{
    pthread_mutex_lock(&viewer->lock);
    json_t *unseen = viewer->fresh;
    json_t *retired = viewer->retired;
    viewer->fresh = view;
    viewer->retired = NULL;
    pthread_mutex_unlock(&viewer->lock);
    json_decref(unseen);
    json_decref(retired);
}

/* It may share its node with the job, so it gives way, and rests longer after longer work. */
static void *follow(void *shared)
{
    struct viewer *viewer = shared;
    id_t thread = (id_t)syscall(SYS_gettid);
    if (getpriority(PRIO_PROCESS, thread) < NICENESS)
        setpriority(PRIO_PROCESS, thread, NICENESS);
    for (;;) {
        uint64_t began_at = uptime_now();
        files_look(&viewer->files);
        publish(viewer, view_of(&viewer->files));
        uint64_t took_ns = uptime_now() - began_at;
        rest(longer(between(took_ns, LOOK_PERIOD), shorter(took_ns, LONGEST_SILENCE)));
    }
    return NULL;
}

/* Signals are for the thread that draws. */
int viewer_start(struct viewer *viewer)
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    pthread_mutex_init(&viewer->lock, NULL);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread, NULL, follow, viewer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

bool viewer_swap(struct viewer *viewer, json_t **view)
{
    pthread_mutex_lock(&viewer->lock);
    bool is_fresh = viewer->fresh;
    if (is_fresh) {
        viewer->retired = *view;
        *view = viewer->fresh;
        viewer->fresh = NULL;
    }
    pthread_mutex_unlock(&viewer->lock);
    return is_fresh;
}

json_t *view_when_settled(struct report_files *files)
{
    for (files_look(files); !files_are_settled(files); files_look(files))
        rest(LOOK_PERIOD / 2);
    return view_of(files);
}
