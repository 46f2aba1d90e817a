#include "analysis/merge/deaths.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "analysis/report/fields.h"
#include "analysis/rules/failure_words.h"

bool is_of_this_host(const json_t *process)
{
    char host[HOST_NAME_MAX + 1] = "";
    return gethostname(host, sizeof(host)) == 0 &&
           strcmp(host, member_string(process, NAME(host))) == 0;
}

bool is_running_here(const json_t *process)
{
    int64_t pid = member_int(process, NAME(pid));
    return is_of_this_host(process) && pid > 0 && pid <= INT_MAX &&
           (kill((pid_t)pid, 0) == 0 || errno == EPERM);
}

/* One that runs elsewhere takes the finding back within seconds, so it is seldom taken for dead. */
void judge_death(json_t *report)
{
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding) {
        if (!json_is_true(json_object_get(finding, NAME(may_be_fatal))) ||
            is_running_here(json_object_get(report, NAME(process))))
            continue;
        json_object_del(finding, "may_be_fatal");
        set_string(finding, "severity", severity_name(SEVERITY_ERROR));
        set_string(finding, "cost", DIED_OF_SHORTAGE);
    }
}
