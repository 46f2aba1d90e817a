/* What the rules about failures have in common. */
#pragma once

#include "analysis/rules/rule.h"

/* What the error means for a user; NULL unless it is one that ends the context. */
const char *sticky_error_words(int status);
/* "CUDA_ERROR_OUT_OF_MEMORY (2)" */
void add_status(struct text *out, const struct failure *failure);
/* ': the driver says "..."', if it gave a reason. */
void add_reason(struct text *out, const struct failure *failure);
/* "5 launches" */
void add_suspect_count(struct text *out, const struct details *details);
/* The finding is about the first suspect. */
void name_kernel_if_known(struct finding *finding, const struct details *details);

/* The command line says this too, of a process that was killed before it could. */
#define DIED_OF_SHORTAGE "the process did not get the memory, and then died"
/* By this start of its cost, `top` knows a hang that is over. */
#define HANG_HAS_ENDED "the stream went on after "
