/* Puts the findings of a running process before the judge. */
#pragma once

#include "analysis/pipeline/linter.h"
#include "analysis/run/kernels/grid_groups.h"

/* `claim` may be NULL. */
struct verdict weigh_line(const struct linter *linter, const struct claim *claim,
                          const struct line_account *line, struct stake stake);
/* For a fix that joins `count` kernels, of `kernel_ns` each, into a few. */
void add_removed_kernels(struct gain *gain, uint64_t count, double kernel_ns);
/* Each finding about a kernel takes its part of what those before it have left. */
uint64_t take_gain(const struct run *run, struct grid_group *group, double loss);
/* For such a gain, from kernels like `group`'s. A library's are weighed against sleep as well. */
struct verdict weigh_kernels(const struct linter *linter, const struct grid_group *group,
                             uint64_t gain_ns, uint64_t lasted_ns, bool are_a_librarys);
/* Sets the finding's gain, and lowers its severity to what that deserves so far. */
void weigh_library_kernels(const struct linter *linter, struct finding *finding,
                           const struct grid_group *group, uint64_t gain_ns, uint64_t lasted_ns);
