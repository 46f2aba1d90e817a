/* The one thread of the shim's own. It does all the formatting and writing, with signals blocked.
 */
#pragma once

#include <stdbool.h>

void helper_start(void);
bool helper_is_running(void);
void helper_wake(void);
/* Wakes it only from a long sleep: a wake costs the caller microseconds, in a VM tens of them. */
void helper_expect_work(void);
/* Waits, for a bounded time, until all that is known is written. The last flush ends the helper. */
void helper_flush(bool last);
void helper_after_fork(void);
