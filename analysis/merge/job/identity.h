/* A process reads its rank from its environment, where it may be the rank of another. */
#pragma once

#include "analysis/merge/value.h"

bool communicates(const json_t *process);
bool ran_together(const json_t *a, const json_t *b);
/* Takes `rank` over. The process keeps the one that it had, by which it is known in other files. */
void correct_rank(json_t *process, json_t *rank);
void withdraw_inherited_ranks(const json_t *processes);
