#include "analysis/merge/job/gaps.h"

#include "analysis/report/fields.h"

static const struct {
    const char *name, *words;
} job_gaps[] = {
    [JOB_GAP_LONE_RANK] = {"lone-rank", "stragglers and exposed communication, in jobs of which "
                                        "only one rank's time is known"},
    [JOB_GAP_SHARED_GPU] = {"ranks-share-gpu",
                            "whether a rank is late because its kernels take longer: the ranks may "
                            "share a GPU, and take turns on it"},
};

/* The length of the list if it has none. */
static size_t index_of(const json_t *gaps, enum job_gap gap)
{
    size_t i = 0;
    while (i < json_array_size(gaps) &&
           strcmp(member_string(json_array_get(gaps, i), NAME(gap)), job_gaps[gap].name) != 0)
        i++;
    return i;
}

void note_job_gap(json_t *report, enum job_gap gap)
{
    json_t *gaps = member_array(report, NAME(gaps));
    size_t i = index_of(gaps, gap);
    if (i == json_array_size(gaps))
        json_array_append_new(gaps, json_pack("{ss si ss}", "gap", job_gaps[gap].name, "count", 0,
                                              "message", job_gaps[gap].words));
    add_count(json_array_get(gaps, i), NAME(count), 1);
}

void drop_job_gaps(json_t *report)
{
    json_t *gaps = json_object_get(report, NAME(gaps));
    for (enum job_gap gap = 0; gap < COUNT_OF(job_gaps); gap++)
        json_array_remove(gaps, index_of(gaps, gap));
}
