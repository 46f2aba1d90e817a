/* Calls that make the host wait, tallied by site. One such call is nothing; a habit is a finding.
 */
#pragma once

#include "analysis/core/event.h"

enum {
    TRACKED_THREADS = 64
};

struct ledger;

struct tally {
    struct tally *next;
    const struct site *site;
    enum habit habit;
    uint64_t hits, blocked_ns, bytes;
    uint64_t
        returns; /* hits with launches since the one before: what a loop makes, and set-up not */
    uint64_t first_at, last_at;
    uint64_t first_progress, last_progress;

    /* Hits of a special kind. */
    uint64_t foreign;  /* a device sync waited for another thread's stream */
    uint64_t rotating; /* it waited for one stream, and not the one of last time */
    uint64_t last_stream;
    uint64_t awaited;    /* the host waited for a pageable copy straight away */
    uint64_t fills;      /* the hidden sync is a memset, or a copy within the device */
    uint64_t read_backs; /* the hidden sync is a small copy out and a wait */
};

struct habits {
    struct tally *tallies;
    /* Each thread's last call, if that was an asynchronous copy to or from the host. */
    struct recent_copy {
        bool is_set, is_out;
        uintptr_t stream;
        uint64_t bytes, blocked_ns;
        struct tally *pageable;
    } copies[TRACKED_THREADS];
};

/* Takes every event, before the rest of the ledger does. */
void habits_add(struct ledger *ledger, const struct event *event, unsigned thread);
