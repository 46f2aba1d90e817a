/* Findings as SARIF 2.1.0, within what GitHub's code scanning accepts. */
#pragma once

#include "analysis/merge/value.h"

struct sarif {
    const json_t *report;      /* only its findings and suppressions are read */
    const json_t *not_checked; /* sentences */
    bool is_whole;             /* enough was seen for no findings to mean a clean program */
    const char *program;       /* for a finding that names no file */
    const char *source_root;   /* as for sources_open */
    bool notes_in_full;
};

void sarif_write(struct text *out, const struct sarif *sarif);
