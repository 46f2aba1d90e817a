/* Where a call was made: its native frames, its Python line and its NVTX range. */
#pragma once

#include "analysis/core/site.h"
#include "shim/call.h"

/* A site that the thread has been at before costs no unwinding. NULL if the table is full. */
struct site *site_of(const struct call *call);
/* One Python line can launch through several libraries, and the library tells whose a kernel is. */
struct site *site_of_launch(const struct call *call);
