/*
 * The GPU time of a series of launches, of which a few were timed. Each sample stands for the
 * launches near it, so a kernel that slows down is not frozen at its early time.
 */
#pragma once

#include <stdbool.h>

#include "analysis/time/units.h"

enum sample_kind {
    SAMPLE_EXACT,
    SAMPLE_NOISY, /* on an idle GPU, where it also timed some of the host's own code */
    SAMPLE_WEAK,  /* such as that of a cold first launch; kept only until there is another */
};

/* All zero is empty. */
struct timings {
    uint64_t count;
    uint64_t last_launch; /* the number of the latest that was timed, from 1 */
    double last_ns, recent_ns;
    double settled_ns, variance; /* up to that launch */
    double spread;               /* recent squared differences between neighbouring samples */
    float noisy_ns[2];           /* the latest two of that kind */
    bool is_weak;
};

/* The median of the last three, or the less of the first two. `latest` keeps the two before `ns`.
 */
double median_of_latest(float latest[2], double ns);
/* Returns the time that it believed; 0 if it left the sample out. */
double timings_add(struct timings *timings, uint64_t launch, uint64_t ns, enum sample_kind kind);
/* These two take the number of launches so far. */
double timings_total_ns(const struct timings *timings, uint64_t launches);
double timings_variance(const struct timings *timings, uint64_t launches);
/* After how many more launches the next sample is due. Few are spent on a total that is too small
 * to matter. */
unsigned timings_next_gap(const struct timings *timings, uint64_t launches, double matters_from_ns);

enum {
    LONGEST_SAMPLE_GAP = 16384
};
