#include "shim/hooks/products.h"

#include "shim/driver/driver.h"
#include "shim/track/contexts.h"
#include "shim/track/queue.h"

/* Like warm launches, these need only their order. */
static void add_event(struct thread *thread, struct event event)
{
    *queue_next(thread) = event;
    queue_commit_unstamped(thread);
}

RARE struct thread *product_enrol(void)
{
    KEEP_ERRNO;
    local.inside = true;
    struct thread *thread = driver_watched() ? thread_enrol() : NULL;
    local.inside = false;
    return thread;
}

void product_begin(struct thread *thread, const struct shape *shape)
{
    KEEP_ERRNO;
    local.inside = thread->is_in_product = true;
    add_event(thread,
              (struct event){.shape = *shape, EVENT_PRODUCT, (uint8_t)current_context(thread)});
    local.inside = false;
}

void product_end(struct thread *thread)
{
    KEEP_ERRNO;
    add_event(thread, (struct event){.kind = EVENT_PRODUCT_END});
    thread->is_in_product = false;
}
