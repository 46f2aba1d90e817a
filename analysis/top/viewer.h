/* Makes views on a thread of its own, so that no key waits for a large job or a slow disk. */
#pragma once

#include <pthread.h>

#include "analysis/top/files.h"

struct viewer {
    struct report_files files;
    pthread_mutex_t lock;
    json_t *fresh, *retired; /* under the lock */
};

/* Returns an errno, or 0. The thread is never joined, since a file server may hold it for ever. */
int viewer_start(struct viewer *viewer);
/* If there is a newer view, it takes `*view` back and puts that in its place. */
bool viewer_swap(struct viewer *viewer, json_t **view);
/* For one screen, without the thread. It may watch for a few seconds. */
json_t *view_when_settled(struct report_files *files);
