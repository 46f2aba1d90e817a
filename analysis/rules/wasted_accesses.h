/* What the rules about global and shared memory have in common: which lines to name, and how
 * gravely. */
#pragma once

#include "analysis/rules/code_case.h"

/* Makes a finding for each line that wastes much, and has `advise` write its fix. */
void find_wasted_accesses(struct code_case *code, enum space space,
                          void (*advise)(struct code_case *code, const struct traffic_row *row,
                                         struct text *fix));
