/* The findings of a running process, each kept once. */
#pragma once

#include "analysis/findings/finding.h"

enum {
    MAX_FINDINGS = 2048,
    /* Errors have room of their own, so that nothing milder can crowd one out. */
    MAX_ERRORS = 2048,
};

/* A grid group that a launch rule's finding applies to. */
struct launch_evidence {
    struct launch_evidence *next;
    struct grid_group *group;
    enum severity severity;
    double loss;
};

struct table_row {
    UT_hash_handle hh;
    struct finding_key {
        const struct rule *rule;
        const void *about; /* a kernel's symbol, a site or an image; NULL for the whole process */
        uint64_t cause;    /* hashed */
    } key;
    struct finding finding;
    enum severity logged; /* a finding is logged again only if it becomes graver */
    bool suppression_checked;
    struct suppression *suppression;

    /* What its rule asked for, if that needs evidence; otherwise SEVERITY_NONE. */
    enum severity proposed;
    struct launch_evidence *launches;
    const struct grid_group *described; /* the one that the words are about */
    uint64_t windows;
    struct details *details; /* its own */
    struct work_done {
        uint64_t launches, allocations;
    } failed_after; /* what the program had got done when the call last failed */
    enum memory_home short_of;
    uint64_t dated_count; /* of its failures that have been given a time */
    bool has_ended;       /* and the log has yet to say so */
    enum {
        HANG_AS_BEFORE,
        HANG_BEGAN,
        HANG_ENDED,
    } hang_news; /* unlike the log, `warplint run` also hears of a hang that comes back */
};

struct findings {
    struct table_row *rows;
    unsigned error_count;
    int least_worth;                      /* of any row, when a full table was last searched */
    uint64_t dropped[SEVERITY_ERROR + 1]; /* by the severity that they might have reached */
    bool news;                            /* some finding is graver than it was when last logged */
};

/*
 * The finding's row, which is new and empty if need be; NULL if there is no room, or if it
 * would be new and the finding has no severity. `is_settled` says that its severity needs no more
 * evidence. A possible warning may take a lesser row's place, so only the thread that writes
 * reports may add one.
 */
struct table_row *findings_row(struct findings *findings, const struct finding *finding,
                               const void *about, bool is_settled);
/* The row takes the finding's words and subject, and `severity` if that is graver than its own. */
void findings_reword(struct findings *findings, struct table_row *row,
                     const struct finding *finding, enum severity severity);
/* The row takes the words of its gravest case, and is a note until findings_promote. */
void findings_propose(struct findings *findings, struct table_row *row,
                      const struct finding *finding);
void findings_promote(struct findings *findings, struct table_row *row);
/* For a finding that is worked out afresh from totals, whose count and times replace the old. */
void findings_restate(struct findings *findings, struct table_row *row,
                      const struct finding *finding);
/* Counts one more case. Returns whether it is the first. */
bool findings_count(struct findings *findings, const struct finding *finding, const void *about);
/* For a second table. The copy shares the row's details. NULL if memory is short. */
struct table_row *findings_add_copy(struct findings *findings, const struct table_row *row);
void findings_free(struct findings *findings);
/* Gravest first, then by gain and by time at stake, then the most frequent. */
void findings_sort(struct findings *findings);
/* For a run's last judgement, in which a note whose fault has come to nothing goes. A warning
 * stays. */
void findings_conclude(struct findings *findings, struct table_row *row,
                       const struct finding *finding);
