/* What could not be checked of a job. Another merge may have more ranks, so each finds them anew.
 */
#pragma once

#include "analysis/merge/value.h"

enum job_gap {
    JOB_GAP_LONE_RANK,
    JOB_GAP_SHARED_GPU,
};

void note_job_gap(json_t *report, enum job_gap gap);
void drop_job_gaps(json_t *report);
