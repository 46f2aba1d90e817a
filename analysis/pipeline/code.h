/* Runs the code rules on one kernel's PTX, for `inspect` and for the kernels of a report. */
#pragma once

#include "analysis/rules/code_case.h"

struct code_result {
    int branches[BRANCH_CLASSES];
    finding_list findings; /* each rule's costliest first */
    traffic_list traffic;
    bool has_traffic; /* it took no more steps than the limit */
};

/* The result needs code_result_free even if this fails. */
bool check_code(struct code_result *result, const struct ptx_module *module,
                const struct ptx_function *kernel, const struct code_launch *launch,
                struct text *why);
void code_result_free(struct code_result *result);
