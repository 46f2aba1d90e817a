/* A finding as a result of SARIF. */
#pragma once

#include "analysis/formats/source/files.h"
#include "analysis/merge/value.h"

/*
 * GitHub refuses a whole file in which one result has no location. So a finding that names no file
 * at all is placed in `program`. `seen` is as for fingerprints_of.
 */
json_t *result_of(struct sources *sources, const json_t *finding, const char *program,
                  json_t *seen);
