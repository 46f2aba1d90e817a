/*
 * When the device's own counters are read. NVML can block for seconds, and the helper must go on
 * polling and watching for hangs meanwhile. So a second thread, the reader, calls it.
 */
#pragma once

#include "shim/process/lifecycle.h"

void counters_start(const struct start *start);
void counters_after_fork(void);

/* The rest is for the helper, with the linter closed. */
void counters_turn(void);
/* The processor time that the reader has used. */
uint64_t counters_cpu_ns(void);
/* Asks the reader to end. False if there is none, or it has been asked before. */
bool counters_end_reader(void);
