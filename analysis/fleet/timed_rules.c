#include "analysis/fleet/timed_rules.h"

#include <string.h>

static const struct timed_rule timed_rules[] = {
    {RULE_LAUNCH_BOUND, false},
    {RULE_QUEUE_OVERSUBSCRIPTION, true},
    {RULE_PRIORITY_INVERSION, true},
    {RULE_DEFAULT_STREAM_BARRIER, true},
};

const struct timed_rule *timed_rule_of(const json_t *finding)
{
    for (size_t i = 0; i < COUNT_OF(timed_rules); i++)
        if (strcmp(member_string(finding, "rule"), rule_info(timed_rules[i].rule)->name) == 0)
            return &timed_rules[i];
    return NULL;
}
