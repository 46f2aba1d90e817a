/* A process's time under warplint: from its first successful CUDA call to its exit. */
#pragma once

#include <stdbool.h>

void session_start(void);
bool session_started(void);
/* Raises late-connection-setting if the variable has changed. It looks the 1st, 2nd, 4th... time.
 */
void session_check_environment(void);
