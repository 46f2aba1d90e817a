/*
 * What lets a viewer know a finding again in a later run. Its values are kept on other people's
 * servers, so a change to any of them reopens every alert that was dismissed.
 */
#pragma once

#include "analysis/formats/source/files.h"
#include "analysis/merge/value.h"

/*
 * A result's partialFingerprints. `source` and `line` are its location, and the line is 0 if it has
 * none. `seen` starts as an empty object, and numbers the results that would be the same.
 */
json_t *fingerprints_of(const json_t *finding, struct source *source, uint64_t line, json_t *seen);
