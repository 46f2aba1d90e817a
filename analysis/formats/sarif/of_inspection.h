/* What `inspect` prints as SARIF. */
#pragma once

#include "analysis/pipeline/inspection.h"

/* For an inspection's `write_row`. It notes where the kernel's source begins. */
void inspection_add_origin(struct inspection *inspection, const struct inspected_kernel *kernel);
void inspection_write_sarif(struct text *out, const struct inspection *inspection,
                            const char *source_root);
