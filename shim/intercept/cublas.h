/*
 * Wrappers of cuBLAS's matrix products, which tell the run of each one's shape. They are exported
 * as the runtime's labels are, and dlsym hands out stand-ins for them.
 */
#pragma once

#include <stdbool.h>

bool is_cublas_product(const char *name);
/* What dlsym is to answer, having found `real` under that name. */
void *cublas_stand_in_for(const char *name, void *real);
