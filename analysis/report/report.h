/* A run's report and log entries, as JSON and as text. */
#pragma once

#include "analysis/core/ledger.h"

#define WARPLINT_VERSION "0.1.0"
enum {
    REPORT_FORMAT = 1
};

struct process {
    int pid;
    int rank;      /* -1 outside a parallel job */
    char job[128]; /* empty outside a job */
    char host[72];
    char program[256];
    uint64_t started; /* seconds since 1970 */
    uint64_t elapsed_ns;
    int driver_version;
    bool complete;
};

/* One launch, for WARPLINT_LEVEL=launch. */
struct launch_line {
    const struct shape *shape; /* NULL if it was not analysed */
    struct dim grid;
    uint64_t stream;
    int connection;
};

struct gap_info {
    const char *name, *words;
};

const struct gap_info *gap_info(enum gap gap);

/* These add fields to an object that the caller has opened. */
void json_add_occupancy(struct text *out, struct occupancy occupancy, const struct way_out *way);
void json_add_verdict(struct text *out, const struct verdict *verdict, uint64_t count);
void json_add_finding(struct text *out, const struct finding *finding);
void json_add_launch(struct text *out, const struct launch_line *line);
void json_add_summary(struct text *out, const struct ledger *ledger);

/*
 * `between_rows` may be NULL. It may take all but the last byte out of `out`, and may let the
 * ledger gain events.
 */
void json_write_report(struct text *out, const struct ledger *ledger, const struct process *process,
                       void (*between_rows)(struct text *out));

void text_write_finding(struct text *out, const struct finding *finding);
/* A further finding about the kernel that was just written. */
void text_write_related(struct text *out, const struct finding *finding);
void text_write_launch(struct text *out, const struct launch_line *line);
/* Lists findings in the table's order, so sort it first. `report_path` may be NULL. */
void text_write_summary(struct text *out, const struct ledger *ledger, const char *report_path);
