/* Notices that CUDA_DEVICE_MAX_CONNECTIONS has changed since the driver read it. */
#pragma once

#include "shim/process/lifecycle.h"

void environment_start(const struct start *start);
/* It looks the 1st, 2nd, 4th... time. */
void environment_check_sometimes(void);
void environment_exit(int status);
