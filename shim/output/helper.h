/* The one thread of the shim's own. It does all the formatting and writing, with signals blocked.
 */
#pragma once

#include <stdbool.h>

void helper_start(void);
/* Waits, for a bounded time, until all that is known is written. The last flush ends the helper. */
void helper_flush(bool last);
/* Has it answer the requests of requests.h soon. False if waiting will bring no answer. */
bool helper_nudge(void);
void helper_after_fork(void);
void helper_exit(void);
