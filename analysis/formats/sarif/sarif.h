/* Findings as SARIF 2.1.0, within what GitHub's code scanning accepts. */
#pragma once

#include "analysis/merge/value.h"

struct sarif {
    const json_t *findings;    /* gravest first */
    const json_t *not_checked; /* sentences */
    const json_t *left_out;    /* sentences about findings that are not among them; may be NULL */
    bool is_whole;             /* enough was seen for no findings to mean a clean program */
    const char *program;       /* for a finding that names no file */
    const char *source_root;   /* as for sources_open */
};

void sarif_write(struct text *out, const struct sarif *sarif);
