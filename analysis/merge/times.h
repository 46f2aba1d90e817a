/* The accounts of time in a merged report: each process's own, and their mean. */
#pragma once

#include "analysis/merge/value.h"
#include "analysis/run/watch/watch.h"

/* Gives the report a `time`, from those of its processes alone, if any has one. */
void times_merge(json_t *report);
/* The processes that the mean covers: those with an account and real GPU work. A new reference. */
json_t *times_workers(const json_t *report);
/*
 * A {process, gpu, is_worker} for each GPU of each process: the workers' first, and the least busy
 * first among them. A new reference.
 */
json_t *times_by_gpu(const json_t *report);
/* Joins the bins of the process's account into an eighth as many. */
void times_coarsen(json_t *process);

/* These take the account of a report, a process or a GPU. NULL reads as all zero. */
struct totals totals_in(const json_t *time);
struct step step_in(const json_t *time);
void host_causes_in(const json_t *time, uint64_t host_ns[HOST_CAUSE_COUNT]);
struct counters counters_in(const json_t *gpu);
uint64_t steady_ns_in(const json_t *time);

/* Its time inside graphs and outside them. */
uint64_t kernel_time_ns(const json_t *kernel);
bool kernel_is_timed(const json_t *kernel);
/* Leaves out its periods, and the windows and the visits to ranges that only a trace shows. */
void times_drop_details(json_t *process);
