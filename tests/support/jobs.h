/* Scripts that run a job on the fake driver, or make up its reports, and leave them in r. */
#pragma once

#include "tests/support/scripts.h"

#define WITH_JOBS                                                                              \
    "export PYTHONDONTWRITEBYTECODE=1 COLUMNS=400 PYTHONPATH=$TREE/tests/analysis/merge/job\n" \
    "export LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$(dirname $(which host))/nvml\n"                  \
    "RANKS=$TREE/tests/hosts/ranks.py\n"                                                       \
    "BYPASSED_SHIM=$(dirname $(which host))/libfake-nccl.so:$SHIM\n"                           \
    "MPI_SHIM=$(dirname $(which warplint))/libwarplint-mpi.so\n"                               \
    "job() { WARPLINT_DIR=r LD_PRELOAD=$SHIM python3 $RANKS \"$@\" >seconds 2>log; }\n"        \
    "made() { python3 -c \"from made_job import *\n$1\nwrite('r', job)\"; }\n"
#define AS_JSON "\nwarplint report r --format json"

/* `words` are those of tests/hosts/ranks.py. */
#define FAKE_JOB(words) script_json(WITH_JOBS "job " words AS_JSON)
/* The shim sees NCCL's kernels but not its calls, as under JAX. */
#define UNSEEN_JOB(words) script_json(WITH_JOBS "SHIM=$BYPASSED_SHIM job " words AS_JSON)
/* `python` sets `job` to a list of reports, with what made_job.py has. */
#define MADE_JOB(python) script_json(WITH_JOBS "made \"" python "\"" AS_JSON)

static inline json_t *job_finding(json_t *report, const char *rule)
{
    return element_with(report, "findings", "rule", rule);
}

static inline size_t warnings_in(json_t *report)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(at(report, "findings")); i++)
        count += strcmp(string_at(json_array_get(at(report, "findings"), i), "severity"),
                        "warning") == 0;
    return count;
}

#define FINDINGS_OF(report) json_dumps(at(report, "findings"), JSON_INDENT(1))
#define assert_no(report, rule) cr_assert_null(job_finding(report, rule), "%s", FINDINGS_OF(report))

static inline json_t *assert_warning(json_t *report, const char *rule, const char *cause)
{
    json_t *finding = job_finding(report, rule);
    cr_assert(finding && at(finding, "cause"), "%s", FINDINGS_OF(report));
    assert_string(finding, "severity", "warning");
    assert_string(finding, "cause", cause);
    return finding;
}

/* Within a factor of 1.5. */
static inline void assert_gain(json_t *finding, double ms)
{
    double gain_ms = (double)number_at(finding, "gain_ns") / 1e6;
    cr_assert(gain_ms * 1.5 > ms && gain_ms < ms * 1.5, "a gain of %.0f ms, not %.0f", gain_ms, ms);
}
