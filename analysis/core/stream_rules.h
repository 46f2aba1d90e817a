/*
 * queue-oversubscription, priority-inversion and default-stream-barrier, for a script or for a live
 * window alike: who was kept waiting, and what the same work would take if nobody were.
 */
#pragma once

#include "analysis/core/rules.h"
#include "analysis/core/script.h"
#include "analysis/core/timeline.h"

enum delay_kind {
    DELAY_HELD,      /* behind another stream, with room on the GPU */
    DELAY_INVERTED,  /* behind a stream of lower priority */
    DELAY_BARRIER,   /* by the legacy stream's barrier */
    DELAY_HELD_FULL, /* behind another stream, but the GPU was full anyway */
    DELAY_KINDS,
};

struct delays {
    uint64_t count;
    double total_us;
    struct delay {
        double us;
        uint64_t tag, behind_tag;
        int channel;
    } worst;
};

/* `doubt_us` is how much later the operation's own dependency may have ended. */
void delays_add(struct delays delays[DELAY_KINDS], uint64_t tag,
                const struct timeline_result *result, double doubt_us);

struct stream_case {
    const struct script_line *lines;
    size_t line_count;
    int connections, copy_connections;
    int least_gain; /* percent */
    /* Writes, say, "kernel step of stream 3". */
    void (*describe)(const void *subject, uint64_t tag, struct text *out);
    const void *subject;
    struct delays delays[DELAY_KINDS];
};

struct stream_verdict {
    struct verdict verdict;
    uint64_t count;
    double saving_us; /* modelled */
};

enum {
    STREAM_VERDICTS = 3
};

/* Returns how many verdicts it wrote. */
size_t stream_rules_judge(const struct stream_case *one,
                          struct stream_verdict verdicts[STREAM_VERDICTS]);
