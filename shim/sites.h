/* Where a call was made: its native frames, its Python line and its NVTX range. */
#pragma once

#include "analysis/core/site.h"
#include "shim/call.h"

/* A site that the thread has been at before costs no unwinding. NULL if the table is full. */
struct site *site_of(const struct call *call);
/* Always unwinds, since the library tells whose a kernel is, even within one Python line. */
struct site *site_of_launch(const struct call *call);
