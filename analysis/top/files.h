/* A job's report files over time: what each last said, and for how long it has said nothing new. */
#pragma once

#include <stdatomic.h>
#include <sys/stat.h>

#include "analysis/base/hash.h"
#include "analysis/merge/read.h"
#include "analysis/top/presence.h"
#include "analysis/top/recent.h"

/* A process that makes CUDA calls rewrites its report every two seconds; others leave it alone. */
#define LONGEST_SILENCE (5 * SECOND)

struct source {
    const char *name;
    json_t *(*list)(const void *place); /* a new array, as reports_list fills one */
    const void *place;
};

struct report_file {
    UT_hash_handle hh;
    struct recent recent;
    char why[200]; /* it could not be read; empty if it could */
    enum presence presence;
    uint64_t age_ns; /* of what it says, at the last look */

    struct stat status;
    uint64_t first_look, last_look, last_change; /* in uptime; the third is 0 until one is seen */
    bool was_alive;
    bool is_foreign; /* its pid is not of this host after all, as in a container of the same name */
    bool is_listed;
    char path[];
};

/* All zero but the first two is ready. */
struct report_files {
    struct source source;
    struct suppressions *suppressions;
    struct report_file *rows;
    struct reader reader;
    struct binaries binaries;
    int64_t server_lead_ns;          /* of the clock that dates the files, over this host's */
    atomic_size_t listed, looked_at; /* so far in this look, for another thread to show */
};

/* Lists the files, and reads those that are new or have changed. */
void files_look(struct report_files *files);
/* The longest silence of a process that is at work. */
uint64_t patience_with(const struct report_file *file);
/* False while only another look can tell a silent process from a clock that differs. */
bool files_are_settled(const struct report_files *files);
void files_free(struct report_files *files);
