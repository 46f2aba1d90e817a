/* CUDA that was reached past every hook: through RTLD_DEEPBIND, or in a namespace of dlmopen's. */
#pragma once

#include <stdbool.h>

void look_for_unseen(bool forked, bool *found);
