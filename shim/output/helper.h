/* The one thread of the shim's own. It does all the formatting and writing, with signals blocked.
 */
#pragma once

#include <stdbool.h>

void helper_start(void);
/* Waits, for a bounded time, until all that is known is written. */
void helper_flush(void);
/* Has it answer the requests of requests.h soon. False if waiting will bring no answer. */
bool helper_nudge(void);
void helper_after_fork(void);
/* Has the last report and the summary written, and ends the helper. */
void helper_exit(int status);
/* The same before _exit or exec, and safe in a signal handler. False if there is no helper. */
bool helper_end_suddenly(int status);
/* After that, if the exec has failed and the process goes on. */
void helper_resume(void);
