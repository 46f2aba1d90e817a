/* Which of a merged report's processes form one job, and which rank each of them is. */
#pragma once

#include "analysis/merge/value.h"

/* The processes that use one communicator. */
struct circle {
    UT_hash_handle hh;
    uint64_t key; /* its id */
    size_t job;
    LIST_OF(struct seat {
        size_t process;
        const json_t *membership;
    })
    seats;
};

struct job {
    LIST_OF(size_t) members; /* indexes of processes, rising */
    LIST_OF(struct circle *) circles;
};

struct jobs {
    json_t *processes;
    LIST_OF(struct job) list;
    size_t *job_of; /* by process; NO_JOB for one that has no rank and has not communicated */
    struct circle *circles;
};

#define NO_JOB SIZE_MAX

/* It corrects the processes' ranks on the way. */
struct jobs jobs_of(json_t *report);
void jobs_free(struct jobs *jobs);
/* NULL if there is none. */
struct circle *circle_with_id(const struct jobs *jobs, uint64_t id);
/* NULL if its report has none. */
json_t *communication_of(const struct jobs *jobs, size_t process);
