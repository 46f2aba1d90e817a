/* The account of time and the gain of a fix, in the words that the log and `report` share. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/run/watch/watch.h"
#include "analysis/time/totals.h"

/* "busy for 21% of 58 s". NCCL's kernels are given apart, and the rest is then called computing. */
void add_busy_share(struct text *out, const struct totals *totals);
/* "the GPU was busy for 21% of 58 s, beside 9 s of start-up and single pauses; a step takes ..." */
void add_headline(struct text *out, const struct totals *totals, struct step step,
                  bool are_several);
/* "18% kernels, 3% copies", as shares of the steady time. These two leave out what rounds to
 * nothing.
 */
void add_busy_parts(struct text *out, const struct totals *totals);
void add_idle_parts(struct text *out, const struct totals *totals);
#define HOST_PARTS_LABEL "the host's own code: "
/* These two add nothing if there is nothing to say. */
void add_host_parts(struct text *out, const uint64_t host_ns[HOST_CAUSE_COUNT],
                    const struct totals *totals);
void add_step_spread(struct text *out, struct step step);
/* "MFU 31%, from ..."; nothing if that rounds to 0. */
void add_share_of_peak(struct text *out, uint64_t peak_ns, uint64_t whole_ns);
void add_counters(struct text *out, const struct counters *counters);
/* "about 1.2 s, of the 1.9 s in which it happens" */
void add_gain(struct text *out, struct gain gain, uint64_t upfront_ns);
/* "63%", for a column; "-" if the gain or the whole is not known. */
struct word word_gain(uint64_t gain_ns, uint64_t whole_ns);
