#include "analysis/diff/changes.h"

#include "analysis/merge/load.h"
#include "analysis/report/fields.h"

json_t *diff_add(const struct comparison *comparison, const char *list, const char *what,
                 json_t *before, json_t *after)
{
    json_t *change = json_pack("{ss so? so?}", "what", what, "before", before, "after", after);
    json_array_append_new(member_array(comparison->result, list), change);
    return change;
}

double per_process(const json_t *report, double amount)
{
    size_t processes = json_array_size(json_object_get(report, NAME(processes)));
    return processes ? amount / (double)processes : 0;
}

bool gpu_was_shared(const json_t *one, const json_t *other)
{
    return merged_has_gap(one, GAP_SHARED_GPU) || merged_has_gap(other, GAP_SHARED_GPU);
}
