/* Tells the run of a call to cuBLAS, whose launches then belong to its product. */
#pragma once

#include "shim/track/threads.h"

/* For a thread whose first work is a product. */
struct thread *product_enrol(void);

/* The calling thread, unless it is untracked, or this is a call that cuBLAS makes for another. */
static inline struct thread *product_caller(void)
{
    struct thread *thread = local.thread || local.inside ? local.thread : product_enrol();
    return thread && !local.inside && !thread->is_in_product ? thread : NULL;
}

void product_begin(struct thread *thread, const struct shape *shape);
void product_end(struct thread *thread);
