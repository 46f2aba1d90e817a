#include "shim/process/own_thread.h"

#include <pthread.h>

#include "shim/driver/call.h"
#include "shim/os/objects.h"
#include "shim/os/sanitizers.h"

enum {
    STACK_BYTES = 2 << 20
};

static bool add_thread_storage(const struct object *object, void *bytes)
{
    for (int i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == PT_TLS)
            *(size_t *)bytes += object->segments[i].p_memsz;
    return false;
}

/* glibc takes the host's thread-local variables out of each thread's stack. */
bool own_thread_start(void *(*run)(void *unused))
{
    pthread_attr_t attributes;
    pthread_t thread;
    size_t stack = STACK_BYTES;
    objects_search(add_thread_storage, &stack);
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    size_t usual = 0;
    if (pthread_attr_getstacksize(&attributes, &usual) != 0 || usual < stack)
        pthread_attr_setstacksize(&attributes, stack);
    /* The start of a thread allocates too. It ends the stretch itself. */
    begin_allocating();
    bool created = pthread_create(&thread, &attributes, run, NULL) == 0;
    if (!created)
        end_allocating();
    pthread_attr_destroy(&attributes);
    return created;
}

void own_thread_begin(const char *name)
{
    local.inside = true;
    hide_this_threads_allocations();
    pthread_setname_np(pthread_self(), name);
    end_allocating();
}

void own_thread_end(void)
{
    local.inside = false;
    show_this_threads_allocations();
}
